"""Work out the edits for `okf index`: keep the entries in index files current, and leave the rest of each file alone.

okf keeps its own entries in a marked block. Anything that the file already links to by hand gets no entry there.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from okf.bundle import documents, edits, frontmatter, index_conflicts, index_files, links, references
from okf.bundle.documents import Document
from okf.bundle.index_files import IndexLine
from okf.bundle.markdown.writer import escape_markdown
from okf.bundle.yaml.values import YamlDocument
from okf.editing.changeset import ChangeSet
from okf.editing.gone_files import GoneFiles, may_be_address, spelling_key
from okf.editing.pages import list_editable, stop_if_unreadable
from okf.errors import Notice, ParseError
from okf.path_types import BundlePath
from okf.project.model import Project
from okf.project.paths import Role
from okf.trees import Tree
from okf.util import shell, text


@dataclass
class _Folder:
    """What a folder's index file should list: its concepts, and its subfolders that hold concepts or index files."""

    concepts: list[IndexLine] = field(default_factory=list)
    subfolders: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Linked:
    """What an index file links to by hand."""

    paths: set[str]
    # The folders that hold those paths, at any depth.
    folders: set[str]
    # The spelling keys of the paths that find no file.
    misspelled: set[str]


class Indexer:
    """Fills in the blocks of index files. A folder's name is empty for the root, and otherwise ends in `/`.

    `creates_files` says whether a subfolder without an index file is going to get one.
    """

    def __init__(self, project: Project, tree: Tree, *, creates_files: bool) -> None:
        self._project = project
        self._tree = tree
        self._creates_files = creates_files
        self._gone = GoneFiles(project, tree)
        self._folders = {"": _Folder()}
        # The folders that have been read with all below them, and the files there that get an entry.
        self._scanned: set[str] = set()
        self._listed: set[str] = set()
        self.notices: list[Notice] = []
        # The subfolders whose concepts a parent's index file has listed, so that they need no index file of their own.
        self.covered: set[str] = set()

    def complete(self, path: BundlePath) -> bytes:
        """Return an existing index file with its block listing everything that is not linked by hand."""
        return self._fill_block(path, self._settle_conflicts(path, self._tree.read(path) or b""))

    def rebuild(self, path: BundlePath) -> bytes:
        """Like `complete`, but start the file if there is none, and drop the entries whose file is gone."""
        heading = f"# {escape_markdown(_folder_name(path.removesuffix('index.md')) or 'Contents')}\n".encode()
        data = self._settle_conflicts(path, self._tree.read(path) or heading)
        return self._fill_block(path, self._drop_dead_entries(path, data))

    def folders(self, below: str = "") -> dict[str, _Folder]:
        """Return what there is to list in the folder `below`, and in each folder under it."""
        if not any(folder in self._scanned for folder in (below, *index_files.folders_above(below))):
            self._scanned.add(below)
            for path in self._editable_below(below):
                self._add_file(path)
        return self._folders

    def _editable_below(self, folder: str) -> list[BundlePath]:
        start = bisect_left(self._editable, folder)
        return self._editable[start : bisect_left(self._editable, f"{folder}\U0010ffff", start)]

    @cached_property
    def _editable(self) -> list[BundlePath]:
        return list_editable(self._project, self._tree)

    def _add_file(self, path: BundlePath) -> None:
        if text.nfc(path) in self._listed or _is_under_generated_index(self._project, path):
            return
        try:
            fields = frontmatter.read(text.decode(self._tree.read(path) or b""))
        except ParseError as error:
            self.notices.append(Notice(f"left out {error.describe(self._project.display_path(path))}", error.fix))
            return
        name = path.rpartition("/")[2]
        is_concept = name not in links.RESERVED_NAMES and fields is not None and _is_current_concept(fields)
        if is_concept or name == "index.md":
            self._listed.add(text.nfc(path))
            _add_folders_above(self._folders, path)
        if is_concept:
            self._folders[path.removesuffix(name)].concepts.append(_entry_for(path, fields))

    def _settle_conflicts(self, path: BundlePath, data: bytes) -> bytes:
        splices = index_conflicts.settle(documents.read(path, data)) if b"<<<<<<<" in data else []
        if not splices:
            return data
        shown = self._project.display_path(path)
        fix = f"Once it is written, tell Git with `git add -- {shell.quote(shown)}`."
        self.notices.append(Notice(f"{shown}: both sides of a Git conflict keep their entries", fix))
        return edits.apply(data, splices)

    def _drop_dead_entries(self, path: BundlePath, data: bytes) -> bytes:
        """Return an index file without the hand-written entries whose file is gone, and add a notice for each."""
        page = documents.read(path, data)
        own = self._own_lines(page)
        # A line with a second link, of whatever kind, is about more than the file that is gone.
        kept = own | {link.position.line for link in page.outline.html_links}
        kept |= {link.position.line for link in page.outline.wiki_links}
        targets = {line: target for line, target in _entry_targets(page).items() if line not in kept}
        gone = sorted(self._gone.select(path, targets))
        shown = self._project.display_path(path)
        for line in gone:
            entry = index_files.line_of(page, line).strip()
            self.notices.append(Notice(f"{shown}: dropped an entry whose file is gone: {entry}"))
        return edits.apply(data, [(page.line_starts[line], page.line_starts[line + 1], "") for line in gone])

    def _fill_block(self, path: BundlePath, data: bytes) -> bytes:
        folder = path.removesuffix("index.md")
        page = documents.read(path, data)
        replaced = self._own_lines(page)
        entries = list(self._entries(folder, self._linked_by_hand(page, replaced)))
        edited = edits.apply(data, index_files.block_splices(page, entries, replaced))
        if edited != data and not index_files.block_lines(documents.read(path, edited)):
            raise ParseError("this index ends inside a code block or a comment", "Close it.")
        return edited

    def _own_lines(self, page: Document) -> set[int]:
        """Return the lines of okf's block that it may replace. An entry that it would never write is someone's own."""
        block = index_files.block_lines(page)
        folder = page.path.removesuffix("index.md")
        self.folders(folder)
        own = set()
        for line, target in _entry_targets(page).items():
            destination = links.resolve(page.path, target)
            if line not in block or destination is None or destination.fragment:
                continue
            path = BundlePath(destination.path)
            if path.startswith(folder) and path in self._listed:
                own.add(line)
            elif self._tree.has(path):
                # A concept that has been moved, excluded or deprecated. A formatter may have changed the bullet.
                as_okf_writes = _entry_for(path, frontmatter.read_if_readable(self._tree.read(path)))
                if index_files.line_of(page, line)[1:] == index_files.format_entry(page, as_okf_writes)[1:]:
                    own.add(line)
            elif path.endswith(".md") and not target.startswith(("../", "/")) and not may_be_address(target):
                own.add(line)
        return own

    def _linked_by_hand(self, page: Document, own_lines: Collection[int]) -> _Linked:
        paths = {
            reference.path
            for reference in references.find(page)
            if reference.link and reference.link.used and reference.link.position.line not in own_lines
        }
        missing = [path for path in paths if not self._tree.has(path)]
        folders = {folder for path in paths for folder in index_files.folders_above(path)}
        return _Linked(paths, folders, misspelled=set(map(spelling_key, missing)))

    def _entries(self, top: str, linked: _Linked) -> Iterator[IndexLine]:
        """Yield the entries for the folder `top`, with those of each subfolder that it covers."""
        pending = [top]
        while pending:
            folder = pending.pop()
            if folder != top:
                as_linked = text.nfc(folder)
                if as_linked.rstrip("/") in linked.paths or f"{as_linked}index.md" in linked.paths:
                    continue
                has_links_into = as_linked in linked.folders
                if self._tree.has(f"{folder}index.md") or (self._creates_files and not has_links_into):
                    if not has_links_into:
                        yield _entry_for(f"{folder}index.md", None)
                    continue
                self.covered.add(folder)
            contents = self._folders.get(folder, _Folder())
            for concept in contents.concepts:
                if text.nfc(concept.path) not in linked.paths and spelling_key(concept.path) not in linked.misspelled:
                    yield concept
            pending += sorted(contents.subfolders, reverse=True)


def reindex(project: Project) -> ChangeSet:
    """Add missing entries, drop those whose file is gone, and give an index file to each folder that none covers."""
    changes = ChangeSet(project)
    tree = changes.tree
    indexer = Indexer(project, tree, creates_files=True)
    indexes = {}
    # Parents come first, since they decide which subfolders are covered.
    for folder in sorted(indexer.folders()):
        path = BundlePath(f"{folder}index.md")
        is_covered = not tree.has(path) and not indexer.covered.isdisjoint(index_files.folders_above(path))
        if not is_covered and project.paths.is_editable(path):
            with stop_if_unreadable(project, path):
                indexes[path] = indexer.rebuild(path)
    changes.notices += indexer.notices
    # Only now, since `tree` shows the edits.
    for path, data in indexes.items():
        changes.write_in_bundle(path, data)
    return changes


def _entry_for(path: str, fields: YamlDocument | None) -> IndexLine:
    """Return the entry that okf writes for a concept with these fields, or for a subfolder's index file."""
    folder, _, name = path.rpartition("/")
    if name == "index.md":
        return IndexLine(path, _folder_name(folder))
    title, description = (fields.text("title"), fields.text("description")) if fields else (None, None)
    return IndexLine(path, title or name.removesuffix(".md"), description or "")


def _entry_targets(page: Document) -> dict[int, str]:
    """Map the line number of each entry to its link's target, as written."""
    lines = index_files.entry_lines(page)
    return {link.position.line: link.target for link in page.outline.links if link.position.line in lines}


def _is_under_generated_index(project: Project, path: BundlePath) -> bool:
    top_folder = path.partition("/")[0]
    return project.paths.bundle_role(BundlePath(f"{top_folder}/index.md")) is Role.VIEW


def _is_current_concept(fields: YamlDocument) -> bool:
    return bool((fields.text("type") or "").strip()) and fields.get("status") != "deprecated"


def _add_folders_above(folders: dict[str, _Folder], path: BundlePath) -> None:
    """Add each folder on the way to `path`, as a subfolder of its parent."""
    child = None
    for folder in index_files.folders_above(path):
        is_known = folder in folders
        contents = folders.setdefault(folder, _Folder())
        if child:
            contents.subfolders.add(child)
        if is_known:
            return
        child = folder


def _folder_name(folder: str) -> str:
    return folder.rstrip("/").rpartition("/")[2]
