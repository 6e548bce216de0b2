"""How a bundle's files are listed and named."""

from collections.abc import Iterator

from okf.bundle import documents, index_files
from okf.bundle.documents import Document
from okf.check.context import CheckContext
from okf.check.findings import Finding, Rule
from okf.check.registry import bundle_check, document_check
from okf.check.rules._examples import concept, declaring
from okf.check.summaries import SEPARATOR
from okf.errors import Position
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.paths import SOURCES
from okf.util import text

_TWO = {"retry.md": concept(), "backoff.md": concept()}
_DESCRIBED = {"retry.md": concept("description: When to retry.")}

INDEX_INCOMPLETE = Rule(
    "index-incomplete",
    "warning",
    "§8",
    "An index that lists anything but views lists every concept in its folder.",
    "Readers and agents go by the index, and do not find what it leaves out. Deprecated concepts may be left out. A "
    "subfolder that it does not mention at all is a note.",
    bad={**declaring("0.2", "retry.md"), **_TWO},
    good={**declaring("0.2", "retry.md", "backoff.md"), **_TWO},
)
INDEX_DESCRIPTION = Rule(
    "index-description",
    "off",
    "§8",
    "An index entry has a description.",
    "It lets a reader choose without opening each file.",
    bad={"index.md": "# Notes\n\n* [Retry](retry.md)\n", **_DESCRIBED},
    good={"index.md": "# Notes\n\n* [Retry](retry.md) - When to retry.\n", **_DESCRIBED},
)
VERSION_MISSING = Rule(
    "version-missing",
    "off",
    "§8.1, §12",
    "The root index declares `okf_version`.",
    "Without it the bundle is read as 0.2, and tools cannot tell where its root is.",
    bad={"index.md": "# Contents\n"},
    good=declaring("0.2"),
)
PATH_COLLISION = Rule(
    "path-collision",
    "warning",
    "§6",
    "No two paths differ only by case, or by how an accent is encoded.",
    "On macOS and Windows they are one file, and a checkout keeps only one of them.",
    bad={"retry.md": concept(), "Retry.md": concept()},
    good=_TWO,
)


@bundle_check
def indexes_are_complete(ctx: CheckContext) -> Iterator[Finding]:
    linked = {}
    for path, summary in ctx.documents.items():
        if path == "index.md" or path.endswith("/index.md"):
            targets = {target.partition(SEPARATOR)[0] for target in summary.targets}
            # The index that `init` writes lists only the views.
            if any(not (ctx.project.config.contract and layout.is_generated_place(target)) for target in targets):
                linked[path.removesuffix("index.md")] = targets
    if not linked:
        return
    # For each index: the concepts that it misses, by the subfolder they are in.
    missed: dict[tuple[str, str], list[BundlePath]] = {}
    for folder, paths in _by_answering_folder(ctx).items():
        for path in paths if folder in linked else ():
            if path not in linked[folder] and not index_files.is_listed(
                text.nfc(path), text.nfc(folder), linked[folder]
            ):
                page = ctx.summary_of(path)
                if page and ((page.type and not page.deprecated) or path.endswith("/index.md")):
                    missed.setdefault((folder, path[len(folder) :].rpartition("/")[0].partition("/")[0]), []).append(
                        path
                    )
    fix = "Add an entry, or run `okf index`."
    for (folder, subfolder), paths in missed.items():
        inside = text.nfc(f"{folder}{subfolder}/")
        if subfolder and not any(target.startswith(inside) for target in linked[folder]):
            yield INDEX_INCOMPLETE.at(
                f"{folder}index.md", f"this index does not list the folder {subfolder}/", fix, severity="note"
            )
        else:
            for path in (path for path in paths if not path.endswith("/index.md")):
                yield INDEX_INCOMPLETE.at(f"{folder}index.md", f"this index does not list {path[len(folder) :]}", fix)


def _by_answering_folder(ctx: CheckContext) -> dict[str, list[BundlePath]]:
    """Each Markdown file, under the nearest folder above it that has an index."""
    is_project = ctx.project.config.contract
    answering: dict[str, str | None] = {}
    found: dict[str, list[BundlePath]] = {}
    for path in ctx.pages:
        # An index is itself listed one level up.
        own = path.removesuffix("/index.md")
        folder = own[: own.rfind("/") + 1]
        if folder not in answering:
            indexed = (above for above in index_files.folders_above(own) if ctx.tree.has(f"{above}index.md"))
            is_ours = is_project and layout.is_view(f"{folder.partition('/')[0]}/index.md")
            answering[folder] = None if is_ours else next(indexed, None)
        if (
            (above := answering[folder]) is not None
            and path != "index.md"
            and not (is_project and layout.is_view(path))
        ):
            found.setdefault(above, []).append(path)
    return found


@document_check
def index_entries_are_described(document: Document) -> Iterator[Finding]:
    if document.name == "index.md":
        for line, path in index_files.entry_lines(document).items():
            if (
                index_files.line_of(document, line).rstrip().endswith(")")
                and ") " not in index_files.line_of(document, line).rstrip()
            ):
                yield INDEX_DESCRIPTION.at(
                    document.path,
                    f"the entry for {text.one_line(path, 200)} has no description",
                    "Add one after a hyphen.",
                    Position(line, 1),
                )


@bundle_check
def version_is_declared(ctx: CheckContext) -> Iterator[Finding]:
    if (
        VERSION_MISSING.name not in ctx.disabled_rules
        and ctx.scope.documents is None
        and documents.declared_version(ctx.tree) is None
    ):
        yield VERSION_MISSING.at(
            "index.md", "the bundle declares no okf_version", "Run `okf migrate --okf-version 0.2`."
        )


@bundle_check
def paths_are_distinct(ctx: CheckContext) -> Iterator[Finding]:
    scope = ctx.scope.documents
    # okf names its own files, in lower case.
    named = (
        None
        if scope is None
        else [path for path in scope if ctx.project.paths.bundle_role(path) in SOURCES and not layout.is_journal(path)]
    )
    if named is not None and not named:
        return
    for names in ctx.by_folded_name.values():
        if len(names) > 1 and (
            named is None or any(path == name or path.startswith(f"{name}/") for name in names for path in named)
        ):
            first, *others = sorted(names)
            # Below two such folders everything collides, and the folders are what to rename.
            for other in (other for other in others if other.rpartition("/")[2] != first.rpartition("/")[2]):
                yield PATH_COLLISION.at(
                    other, f"{first} and {other} are one path on macOS and Windows", "Rename one with `okf mv FROM TO`."
                )
