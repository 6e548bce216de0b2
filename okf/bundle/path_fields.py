"""The frontmatter fields whose value is a path (OKF §6.2)."""

from collections.abc import Iterator
from typing import NamedTuple

from okf.bundle import links
from okf.bundle.documents import Document
from okf.util.regex import lazy_compile
from okf.util.schema import KeyPath

COMPUTATION = "Attested Computation"
# Starts like a path; or has a folder that is no host's name, and an extension; or has an extension that only files do.
_FILE_LIKE = lazy_compile(
    r"\.{0,2}/.*|[\w%-]+/.*\.[a-z][a-z0-9]{0,7}(?:#.*)?|[^/]*\.(?:md|sql|py|sh|json|ya?ml|toml|csv|txt|pdf|png|svg)(?:#.*)?"
)


class PathField(NamedTuple):
    keys: KeyPath
    value: str
    # False where the value may as well be prose or a name, so that it is a path only if it leads somewhere.
    must_exist: bool

    @property
    def from_root(self) -> str | None:
        """Where it leads from the bundle's root, which OKF 0.2 tries second."""
        destination = None if self.value.startswith(("/", ".")) else links.resolve("", self.value)
        return destination.path if destination else None


def find(document: Document) -> Iterator[PathField]:
    """URLs are left out."""
    loose: list[KeyPath] = [("license",)] if document.path == "index.md" else []
    strict: list[KeyPath] = []
    if document.is_concept:
        loose += [("resource",), *((*keys, "resource") for keys, _ in document.entries("sources"))]
        strict.append(("superseded_by",))
        if document.type == COMPUTATION:
            strict += [("computation",), ("executor", "resource"), ("attester", "resource")]
    for keys in (*loose, *strict):
        value = document.fields.get(*keys)
        if isinstance(value, str) and (value := value.strip()) and not links.is_external(value):
            is_prose = " " in value and not (
                value.startswith(("/", "./", "../")) or ("/" in value.partition(" ")[0] and value.endswith(".md"))
            )
            looks_like_one = not is_prose and _FILE_LIKE.fullmatch(value)
            yield PathField(keys, value, keys in strict or bool(looks_like_one))
