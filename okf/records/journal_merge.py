"""Resolve a Git conflict in a journal, keeping every line that either side wrote.

Two branches that publish the same journal always conflict, because each sets `generated.at`. The frontmatter and the
body are merged separately. Where the bodies clash, the lines of both sides are kept. Where the frontmatter clashes,
the side that was published later wins, and the other side's lines are quoted at the end of the body. Text that either
side has redacted stays redacted.

`Stages` holds the file's three versions in Git's staging area: the base, ours and theirs.
"""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from okf.bundle import edits, frontmatter
from okf.errors import ParseError
from okf.git import merges
from okf.git.merges import Stages
from okf.path_types import BundlePath
from okf.project import layout
from okf.project.model import Project
from okf.records import redaction, store, stranded
from okf.records.blanking import blank_file
from okf.trees import Tree
from okf.util import text
from okf.util.regex import lazy_compile

_MARKER = lazy_compile(r"(?:<{7,}|\|{7,}|>{7,})(?: .*)?|={7,}")
# Whose lines follow each of Git's conflict markers.
_SIDE_AFTER_MARKER = {"<": "ours", "|": "base", "=": "theirs", ">": "both"}


class _Parts(NamedTuple):
    frontmatter: str
    body: str


def merge_journal(project: Project, tree: Tree, path: BundlePath, stages: Stages) -> bytes | None:
    """Return the merged journal, or None if neither side has it. Edits made by hand since the conflict are kept."""
    on_disk = tree.read(path)
    if on_disk is not None and not is_as_git_left_it(on_disk, stages):
        edited = text.decode(on_disk)
        if not text.CONFLICT_MARKER.search(edited):
            return on_disk
        merged = _merge_versions(project, None, _extract_side(edited, "ours"), _extract_side(edited, "theirs"))
    elif stages.ours is None or stages.theirs is None or merges.is_reverting(project.git):
        # A revert must not take back what was published; `okf record retract` is for that.
        return stages.ours or stages.theirs
    else:
        base = _shared_snapshot(project, tree, path) or stages.base
        base_text = None if base is None else text.decode(base)
        merged = _merge_versions(project, base_text, text.decode(stages.ours), text.decode(stages.theirs))

    merged = blank_file(path, merged.encode(), redacted_texts(stages)).decode()
    for side in (stages.ours, stages.theirs):
        if side is not None and text.decode(side) == merged:
            return side  # Its exact bytes, so that the journal still has its snapshot's digest.
    newline = "\r\n" if b"\r\n" in (on_disk or b"") else "\n"
    return merged.replace("\n", newline).encode()


def is_as_git_left_it(data: bytes | None, stages: Stages) -> bool:
    """Tell whether a conflicted file is untouched: nobody has started to resolve it by hand."""
    sides = [text.decode(side) for side in stages if side is not None]
    if data is None:
        return True
    content = text.decode(data)
    if content in sides:
        return True
    if not text.CONFLICT_MARKER.search(content):
        return False
    known_lines = {line for side in sides for line in side.split("\n")}
    return all(line in known_lines or _MARKER.fullmatch(line) for line in content.split("\n"))


def redacted_texts(stages: Stages) -> set[str]:
    """Return the texts that one side has redacted, which the other side must not bring back."""
    return redaction.blanked_between(text.decode(side) for side in stages if side is not None)


def _shared_snapshot(project: Project, tree: Tree, path: BundlePath) -> bytes | None:
    """Return the newest snapshot of the journal that both sides have, which is their true starting point.

    After a squash or a cherry-pick, Git's own merge base may be older, newer or missing.
    """
    commits = (project.git.commit("HEAD"), merges.incoming_commit(project.git))
    sides = [stranded.bundle_in_commit(project, commit) for commit in commits if commit]
    if len(sides) < 2:
        return None
    topic, _, _ = layout.journal_parts(path)
    folder = f"{layout.UPDATES}{topic}/"
    shared = [
        file for file in store.record_paths(tree) if file.startswith(folder) and all(side.has(file) for side in sides)
    ]
    snapshots = [
        record.snapshot for record in store.read_valid(tree, shared) if record.journal == path and record.snapshot
    ]
    return tree.read(snapshots[-1]) if snapshots else None


def _merge_versions(project: Project, base: str | None, ours: str, theirs: str) -> str:
    if base == ours:
        return theirs
    if base == theirs:
        return ours

    # The later timestamp is simply right, so every version gets it before they are compared.
    latest = max(_timestamp(ours), _timestamp(theirs))
    our_parts = _split(ours, latest)
    their_parts = _split(theirs, latest)
    base_frontmatter, base_body = (None, None) if base is None else _split(base, latest)
    fields, is_clean = _merge_lines(project, base_frontmatter, our_parts.frontmatter, their_parts.frontmatter)
    body, _ = _merge_lines(project, base_body, our_parts.body, their_parts.body)
    if is_clean and _has_readable_frontmatter(fields):
        return fields + body

    newer, older = (our_parts, their_parts) if _timestamp(ours) == latest else (their_parts, our_parts)
    kept = newer.frontmatter.split("\n")
    if dropped := [line for line in older.frontmatter.split("\n") if line not in kept]:
        body += "\nThe other side of a merge had this in the frontmatter:\n\n"
        body += "".join(f"    {line}\n" for line in dropped)
    return newer.frontmatter + body


def _merge_lines(project: Project, base: str | None, ours: str, theirs: str) -> tuple[str, bool]:
    """Return the merged text, with both sides of any conflict, and whether it merged without a conflict."""
    if base is None:
        return _union(ours, theirs), ours == theirs
    with_markers = merges.merge_text(project.git, base, ours, theirs)
    merged = _replace_conflicts_with_unions(with_markers)
    return merged, merged == with_markers


def _replace_conflicts_with_unions(merged: str) -> str:
    opening, base, middle, closing = (re.escape(character * merges.MARKER_LENGTH) for character in "<|=>")
    conflict = rf"^{opening}[^\n]*\n(?P<ours>.*?)^{base}.*?^{middle}\n(?P<theirs>.*?)^{closing}[^\n]*\n"
    return re.sub(
        conflict, lambda match: _union(match["ours"], match["theirs"]), merged, flags=re.MULTILINE | re.DOTALL
    )


def _union(ours: str, theirs: str) -> str:
    """Return the lines of both sides in order, with the lines that they share only once."""
    our_lines = re.findall(".*\n", ours)
    their_lines = re.findall(".*\n", theirs)
    lines: list[str] = []
    for kind, our_start, our_end, their_start, their_end in SequenceMatcher(None, our_lines, their_lines).get_opcodes():
        lines += our_lines[our_start:our_end]
        if kind != "equal":
            lines += their_lines[their_start:their_end]
    return "".join(lines)


def _extract_side(conflicted: str, wanted: str) -> str:
    """Return a text with each of its conflicts replaced by one side, "ours" or "theirs"."""
    lines = []
    side = "both"
    for line in conflicted.split("\n"):
        # Outside a conflict only `<` is a marker. A row of `=` there may underline a heading.
        if _MARKER.fullmatch(line) and (line[0] == "<" or side != "both"):
            side = _SIDE_AFTER_MARKER[line[0]]
        elif side in ("both", wanted):
            lines.append(line)
    return "\n".join(lines)


def _split(journal: str, timestamp: str) -> _Parts:
    """Return the frontmatter, with `generated.at` set to `timestamp`, and the body, ending in a newline."""
    journal = journal.removesuffix("\n") + "\n"
    if not _has_readable_frontmatter(journal):
        return _Parts("", journal)
    if _timestamp(journal):
        journal = edits.set_field(journal.encode(), ("generated", "at"), timestamp).decode()
    body = frontmatter.body(journal)
    return _Parts(journal.removesuffix(body), body)


def _timestamp(journal: str) -> str:
    """Return the journal's `generated.at`, or an empty string."""
    fields = frontmatter.read(journal) if _has_readable_frontmatter(journal) else None
    return (fields.text("generated", "at") if fields else None) or ""


def _has_readable_frontmatter(journal: str) -> bool:
    try:
        return frontmatter.read(journal) is not None
    except ParseError:
        return False
