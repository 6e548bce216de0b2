"""Find the frontmatter fields whose value is a path (OKF §6.2)."""

from collections.abc import Iterator
from typing import NamedTuple

from okf.bundle import links
from okf.bundle.documents import Document
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath

# The concept type whose frontmatter names its code.
COMPUTATION = "Attested Computation"
_FILE_LIKE = lazy_compile(
    # Starts with `/`, `./` or `../`.
    r"\.{0,2}/.*"
    # Starts with a folder that cannot be a host name, and has an extension.
    r"|[\w%-]+/.*\.[a-z][a-z0-9]{0,7}(?:#.*)?"
    # Is a bare name with an extension that only files have.
    r"|[^/]*\.(?:md|sql|py|sh|json|ya?ml|toml|csv|txt|pdf|png|svg)(?:#.*)?"
)


class PathField(NamedTuple):
    """A frontmatter value that is, or may be, a path."""

    keys: KeyPath
    value: str
    # False where the value may as well be prose or a name, so that it is a path only if it leads somewhere.
    must_exist: bool

    @property
    def from_root(self) -> str | None:
        """The value read as a path from the bundle's root, which OKF 0.2 tries second.

        None for a value that starts with `/` or `.`, and so says where it starts.
        """
        destination = None if self.value.startswith(("/", ".")) else links.resolve("", self.value)
        return destination.path if destination else None


def find(document: Document) -> Iterator[PathField]:
    """Yield a document's path fields, except those that hold a URL."""
    maybe_paths: list[KeyPath] = [("license",)] if document.path == "index.md" else []
    always_paths: list[KeyPath] = []
    if document.is_concept:
        maybe_paths += [("resource",), *((*keys, "resource") for keys, _ in document.entries("sources"))]
        always_paths.append(("superseded_by",))
        if document.type == COMPUTATION:
            always_paths += [("computation",), ("executor", "resource"), ("attester", "resource")]
    for keys in (*maybe_paths, *always_paths):
        value = document.fields.get(*keys)
        if isinstance(value, str) and (value := value.strip()) and not links.is_external(value):
            yield PathField(keys, value, must_exist=keys in always_paths or _looks_like_path(value))


def _looks_like_path(value: str) -> bool:
    # A value with a space is prose, unless it starts like a path or names a Markdown file in a folder.
    if " " in value and not value.startswith(("/", "./", "../")):
        first_word = value.partition(" ")[0]
        if not ("/" in first_word and value.endswith(".md")):
            return False
    return bool(_FILE_LIKE.fullmatch(value))
