"""Work out the edits for `okf index`: keep the entries in index files current, and leave the rest of each file alone.

okf keeps its own entries in a marked block. Anything that the file already links to by hand gets no entry there.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from okf.bundle import documents, edits, frontmatter, index_files, links, references
from okf.bundle.documents import Document
from okf.bundle.index_files import IndexLine
from okf.bundle.markdown.writer import escape_markdown
from okf.bundle.yaml.values import YamlDocument
from okf.editing.changeset import ChangeSet
from okf.editing.pages import list_editable, stop_if_unreadable
from okf.errors import Notice, ParseError
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.project.paths import Role
from okf.trees import Tree
from okf.util import text


@dataclass
class _Folder:
    """What a folder's index file should list: its concepts, and its subfolders that hold concepts or index files."""

    concepts: list[IndexLine] = field(default_factory=list)
    subfolders: set[str] = field(default_factory=set)


@dataclass
class _Indexer:
    """Fills in the blocks of index files. A folder's name is empty for the root, and otherwise ends in `/`."""

    tree: Tree
    folders: dict[str, _Folder]
    # Whether a subfolder without an index file is going to get one.
    creates_files: bool
    # The subfolders whose concepts a parent's index file has listed, so that they need no index file of their own.
    covered: set[str] = field(default_factory=set)

    def fill_block(self, path: BundlePath, data: bytes) -> bytes:
        """Return the index file `data` with its block listing everything that is not linked by hand."""
        page = documents.read(path, data)
        entries = list(self._entries(path.removesuffix("index.md"), set(_hand_written_targets(page))))
        edited = edits.apply(data, index_files.block_splices(page, entries))
        if edited != data and not index_files.block_lines(documents.read(path, edited)):
            raise ParseError("this index ends inside a code block or a comment", "Close it.")
        return edited

    def _entries(self, folder: str, linked: Collection[str]) -> Iterator[IndexLine]:
        misspelled = {_spelling_key(target) for target in linked if not self.tree.has(target)}
        contents = self.folders.get(folder, _Folder())
        for concept in contents.concepts:
            if text.nfc(concept.path) not in linked and _spelling_key(concept.path) not in misspelled:
                yield concept
        for subfolder in sorted(contents.subfolders):
            as_linked = text.nfc(subfolder)
            if as_linked.rstrip("/") in linked or f"{as_linked}index.md" in linked:
                continue
            has_links_into = any(target.startswith(as_linked) for target in linked)
            if not self.tree.has(f"{subfolder}index.md") and (has_links_into or not self.creates_files):
                self.covered.add(subfolder)
                yield from self._entries(subfolder, linked)
            elif not has_links_into:
                yield IndexLine(f"{subfolder}index.md", _folder_name(subfolder))


def reindex(project: Project) -> ChangeSet:
    """Add missing entries, drop those whose file is gone, and give an index file to each folder that none covers."""
    changes = ChangeSet(project)
    tree = changes.tree
    folders, notices = _scan_folders(project, tree)
    changes.notices += notices
    indexer = _Indexer(tree, folders, creates_files=True)
    indexes = {}
    # Parents come first, since they decide which subfolders are covered.
    for folder in sorted(folders):
        path = BundlePath(f"{folder}index.md")
        is_covered = folder.startswith(tuple(indexer.covered)) and not tree.has(path)
        if is_covered or not project.paths.is_editable(path):
            continue
        heading = f"# {escape_markdown(_folder_name(folder) or 'Contents')}\n".encode()
        with stop_if_unreadable(project, path):
            data = _drop_dead_entries(changes, path, tree.read(path) or heading)
            indexes[path] = indexer.fill_block(path, data)
    # Only now, since `tree` shows the edits.
    for path, data in indexes.items():
        changes.write_in_bundle(path, data)
    return changes


def complete_index(project: Project, tree: Tree, path: BundlePath) -> bytes:
    """Return an existing index file with its missing entries added, in a way that needs no new index file."""
    folders, _ = _scan_folders(project, tree, below=path.removesuffix("index.md"))
    return _Indexer(tree, folders, creates_files=False).fill_block(path, tree.read(path) or b"")


def _scan_folders(project: Project, tree: Tree, below: str = "") -> tuple[dict[str, _Folder], list[Notice]]:
    """Return what there is to list in each folder, and a notice for each file that cannot be read."""
    folders = {"": _Folder()}
    notices = []
    for path in list_editable(project, tree):
        if not path.startswith(below) or _is_under_generated_index(project, path):
            continue
        try:
            fields = frontmatter.read(text.decode(tree.read(path) or b""))
        except ParseError as error:
            notices.append(Notice(f"left out {error.describe(project.display_path(path))}", error.fix))
            continue
        name = path.rpartition("/")[2]
        if name == "index.md":
            _add_folders_above(folders, path)
        elif name not in links.RESERVED_NAMES and fields and _is_current_concept(fields):
            title = fields.text("title") or name.removesuffix(".md")
            _add_folders_above(folders, path)
            folders[path.removesuffix(name)].concepts.append(IndexLine(path, title, fields.text("description") or ""))
    return folders, notices


def _is_under_generated_index(project: Project, path: BundlePath) -> bool:
    top_folder = path.partition("/")[0]
    return project.paths.bundle_role(BundlePath(f"{top_folder}/index.md")) is Role.VIEW


def _is_current_concept(fields: YamlDocument) -> bool:
    return bool((fields.text("type") or "").strip()) and fields.get("status") != "deprecated"


def _add_folders_above(folders: dict[str, _Folder], path: BundlePath) -> None:
    """Add each folder on the way to `path`, as a subfolder of its parent."""
    child = None
    for folder in index_files.folders_above(path):
        contents = folders.setdefault(folder, _Folder())
        if child:
            contents.subfolders.add(child)
        child = folder


def _drop_dead_entries(changes: ChangeSet, path: BundlePath, data: bytes) -> bytes:
    """Return an index file without the hand-written entries whose file is gone, and add a notice for each."""
    project = changes.project
    page = documents.read(path, data)
    block = index_files.block_lines(page)
    removals = []
    for line, target in index_files.entry_lines(page).items():
        if line not in block and _is_gone(project, changes.tree, target):
            removals.append(edits.Splice(page.line_starts[line], page.line_starts[line + 1], ""))
            entry = index_files.line_of(page, line).strip()
            message = f"{project.display_path(path)}: dropped an entry whose file is gone: {entry}"
            changes.notices.append(Notice(message))
    return edits.apply(data, removals)


def _is_gone(project: Project, tree: Tree, target: str) -> bool:
    is_generated = project.config.contract and layout.is_generated_place(target)
    if target.startswith("..") or is_generated or tree.exists(target):
        return False
    # An entry that is wrong only in its case or its backslashes is for `validate --fix` to repair.
    return _spelling_key(target) not in map(_spelling_key, tree.paths())


def _hand_written_targets(page: Document) -> Iterator[str]:
    """Yield the path that each link in an index file leads to, apart from the entries in okf's block."""
    block = index_files.block_lines(page)
    generated_lines = {line for line in index_files.entry_lines(page) if line in block}
    for reference in references.find(page):
        link = reference.link
        if link and link.used and link.position.line not in generated_lines:
            yield reference.path


def _spelling_key(path: str) -> str:
    """Return a key that is the same for paths that differ only in case, Unicode form or the direction of slashes."""
    return text.nfc(path).replace("\\", "/").casefold()


def _folder_name(folder: str) -> str:
    return folder.rstrip("/").rpartition("/")[2]
