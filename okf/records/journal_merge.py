"""Settles a Git conflict in a journal, keeping every line that either side wrote."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from okf.bundle import edits, frontmatter
from okf.errors import ParseError
from okf.git import merges
from okf.git.merges import Stages
from okf.git.tree import GitTree
from okf.project.model import Project
from okf.records import redaction, store
from okf.trees import Tree
from okf.util import text
from okf.util.regex import lazy_compile
from okf.util.secrets import REDACTED

_MARKER = lazy_compile(r"(?:<{7,}|\|{7,}|>{7,})(?: .*)?|={7,}")


def is_as_git_left_it(data: bytes | None, stages: Stages) -> bool:
    """False once someone has started to resolve the conflict by hand."""
    sides = [text.decode(side) for side in stages if side is not None]
    if data is None or text.decode(data) in sides:
        return True
    known = {line for side in sides for line in side.split("\n")}
    lines = text.decode(data).split("\n")
    return bool(text.CONFLICT_MARKER.search(text.decode(data))) and all(
        line in known or _MARKER.fullmatch(line) for line in lines
    )


def merge_journal(project: Project, tree: Tree, path: str, stages: Stages) -> bytes | None:
    """The journal's text, or None if neither side has it."""
    on_disk = tree.read(path)
    if on_disk is not None and not is_as_git_left_it(on_disk, stages):
        if not text.CONFLICT_MARKER.search(text.decode(on_disk)):
            return on_disk
        ours, theirs = (_one_side(text.decode(on_disk), side) for side in ("ours", "theirs"))
        merged = _merged(project, None, ours, theirs)
    elif stages.ours is None or stages.theirs is None or merges.is_reverting(project.git):
        # A revert must not take back what was published; `okf record retract` is for that.
        return stages.ours or stages.theirs
    else:
        base = _shared_snapshot(project, tree, path) or stages.base
        merged = _merged(
            project, None if base is None else text.decode(base), text.decode(stages.ours), text.decode(stages.theirs)
        )
    for secret in sorted(redacted_texts(stages), key=len, reverse=True):
        merged = merged.replace(secret, REDACTED)
    for side in (stages.ours, stages.theirs):
        if side is not None and text.decode(side) == merged:
            return side  # To the byte, so that it still has its snapshot's digest.
    return merged.replace("\n", "\r\n" if b"\r\n" in (on_disk or b"") else "\n").encode()


def redacted_texts(stages: Stages) -> set[str]:
    """What one side has redacted, which the other must not bring back."""
    return redaction.blanked_between(text.decode(side) for side in stages if side is not None)


def _shared_snapshot(project: Project, tree: Tree, path: str) -> bytes | None:
    """The true starting point. After a squash or a cherry-pick, Git's own merge base is older, or newer, or none."""
    commits = (project.git.commit("HEAD"), merges.incoming_commit(project.git))
    sides = [GitTree(project.git, commit, project.paths.bundle_in_repo) for commit in commits if commit]
    if len(sides) < 2:
        return None
    folder = f"updates/{path.split('/')[1]}/"
    shared = [
        name for name in store.record_paths(tree) if name.startswith(folder) and all(side.has(name) for side in sides)
    ]
    snapshots = [
        record.snapshot for record in store.read_valid(tree, shared) if record.journal == path and record.snapshot
    ]
    return tree.read(snapshots[-1]) if snapshots else None


def _merged(project: Project, base: str | None, ours: str, theirs: str) -> str:
    if base in (ours, theirs):
        return theirs if base == ours else ours

    def combine(before: str | None, first: str, second: str) -> tuple[str, bool]:
        if before is None:
            return _union(first, second), first == second
        merged = merges.merge_text(project.git, before, first, second)
        both = _with_both_sides(merged)
        return both, both == merged

    # Both sides always differ in generated.at, and the later one is simply right.
    latest = max(_stamp_of(ours), _stamp_of(theirs))
    (our_head, our_body), (their_head, their_body) = _parts(ours, latest), _parts(theirs, latest)
    base_head, base_body = (None, None) if base is None else _parts(base, latest)
    (head, is_clean), (body, _) = combine(base_head, our_head, their_head), combine(base_body, our_body, their_body)
    if not (is_clean and _is_readable(head)):
        head, other = (our_head, their_head) if _stamp_of(ours) == latest else (their_head, our_head)
        if spare := [line for line in other.split("\n") if line not in head.split("\n")]:
            body += "\nThe other side of a merge had this in the frontmatter:\n\n" + "".join(
                f"    {line}\n" for line in spare
            )
    return head + body


def _with_both_sides(merged: str) -> str:
    opening, base, middle, closing = (re.escape(character * merges.MARKER_LENGTH) for character in "<|=>")
    conflict = rf"^{opening}[^\n]*\n(.*?)^{base}.*?^{middle}\n(.*?)^{closing}[^\n]*\n"
    return re.sub(conflict, lambda match: _union(match[1], match[2]), merged, flags=re.MULTILINE | re.DOTALL)


def _union(ours: str, theirs: str) -> str:
    """The lines of both in order, and what they share once."""
    first, second = (re.findall(".*\n", side) for side in (ours, theirs))
    lines: list[str] = []
    for kind, start, end, other_start, other_end in SequenceMatcher(None, first, second).get_opcodes():
        lines += first[start:end] if kind == "equal" else first[start:end] + second[other_start:other_end]
    return "".join(lines)


def _one_side(conflicted: str, wanted: str) -> str:
    def kept() -> Iterator[str]:
        region = "both"
        for line in conflicted.split("\n"):
            if _MARKER.fullmatch(line) and (line[0] == "<" or region != "both"):
                region = {"<": "ours", "|": "base", "=": "theirs", ">": "both"}[line[0]]
            elif region in ("both", wanted):
                yield line

    return "\n".join(kept())


def _parts(journal: str, stamp: str) -> tuple[str, str]:
    """The frontmatter, carrying `stamp`, and the body, ending in a newline."""
    journal = journal.removesuffix("\n") + "\n"
    if not _is_readable(journal):
        return "", journal
    if _stamp_of(journal):
        journal = edits.set_field(journal.encode(), ("generated", "at"), stamp).decode()
    body = frontmatter.body(journal)
    return journal[: len(journal) - len(body)], body


def _stamp_of(journal: str) -> str:
    fields = frontmatter.read(journal) if _is_readable(journal) else None
    return (fields.text("generated", "at") if fields else None) or ""


def _is_readable(journal: str) -> bool:
    try:
        return frontmatter.read(journal) is not None
    except ParseError:
        return False
