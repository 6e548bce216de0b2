"""Finds the lines whose facts a rewrite lost. Words are counted across files, so that moving text loses nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from okf.errors import ParseError
from okf.path_types import BundlePath
from okf.util import secrets, text

if TYPE_CHECKING:
    from okf.drift.fact_words import Word


# In place of a line, among the approved removals.
WHOLE_FILE = ""


class Loss(NamedTuple):
    """`line` and `text` are from before the rewrite."""

    path: BundlePath
    line: int
    text: str
    words: Sequence[str]

    def describe(self) -> str:
        lost = text.join_some([text.one_line(word, 60) for word in self.words], 5)
        return f'lost {lost} from "{text.one_line(self.text, 160)}"'


def comparable_text(data: bytes | None) -> str:
    """A file that cannot be read has no words, and a secret is no fact to keep or to quote."""
    try:
        return secrets.mask(text.decode(data or b""))
    except ParseError:
        return ""


def find_losses(
    before: Mapping[BundlePath, str],
    after: Mapping[BundlePath, str],
    approved: Collection[tuple[str, str]] = (),
    moved: Collection[str] = (),
) -> list[Loss]:
    """Each side holds the text of its files; unchanged ones may be left out of both.

    `approved` holds the path and text of the lines that someone agreed to remove, and `moved` the
    files that moved, where a stub may now stand.
    """
    changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    if not any(_has_lost_lines(before.get(path, ""), after.get(path, "")) for path in changed):
        return []
    from okf.drift import fact_words

    gone = {path for path in before if path not in after}.union(moved)
    gone |= {path.rsplit("/", depth)[0] for path in gone for depth in range(1, path.count("/") + 1)}
    old = {path: fact_words.words_of(path, before[path], gone.__contains__) for path in changed if path in before}
    new = [fact_words.words_of(path, after[path], lambda _: False) for path in changed if path in after]
    lines = {path: ["", *before[path].split("\n")] for path in old}
    taken_out = {
        p: Counter(map(str.strip, lines[p])) - Counter(map(str.strip, after.get(p, "").split("\n"))) for p in old
    }
    redacted = {p for p in old if after.get(p, "").count(secrets.REDACTED) > before[p].count(secrets.REDACTED)}

    def is_approved(path: BundlePath, word: "Word") -> bool:
        line = lines[path][word.line].strip()
        return (
            path in redacted
            or ((path, WHOLE_FILE) in approved and path not in after)
            or ((path, line) in approved and line in taken_out[path])
        )

    missing: dict[tuple[BundlePath, int], list[Word]] = defaultdict(list)
    for path, word in _missing(old, new):
        if word.carries and not is_approved(path, word):
            missing[path, word.line].append(word)
    carrying = Counter(
        (path, word.line)
        for path, words in old.items()
        for word in words
        if word.carries in (fact_words.SOFT, fact_words.HARD)
    )
    return [
        Loss(
            path,
            line,
            lines[path][line].strip(),
            list(dict.fromkeys(word.shown for word in sorted(words, key=lambda w: -w.carries))),
        )
        for (path, line), words in sorted(missing.items())
        if any(word.carries != fact_words.SOFT for word in words) or len(words) >= min(2, carrying[path, line])
    ]


def _has_lost_lines(before: str, after: str) -> bool:
    """Most changes only add lines and restamp a journal, and need no closer look."""
    lost = Counter(before.split("\n")) - Counter(after.split("\n"))
    return any(line.strip() and not line.startswith(("  at: ", "status: ")) for line in lost)


def _missing(
    old: Mapping[BundlePath, Sequence["Word"]], new: Sequence[Sequence["Word"]]
) -> Iterator[tuple[BundlePath, "Word"]]:
    """Where a word has become rarer, the occurrences that went are those whose neighbours no longer have it."""
    from okf.drift.fact_words import NEGATION

    def counted(files: Collection[Sequence["Word"]]) -> Counter[object]:
        keys = [["", *(word.key for word in words), ""] for words in files]
        found: Counter[object] = Counter(key for sequence in keys for key in sequence)
        found.update((word.key, word.carries) for words in files for word in words)
        found.update(pair for sequence in keys for pair in pairwise(sequence))
        found.update(triple for sequence in keys for triple in zip(sequence, sequence[1:], sequence[2:], strict=False))
        return found

    before, after = counted(old.values()), counted(new)
    fewer, more = before - after, after - before
    dropped: Counter[str] = Counter()
    suspects: dict[str, list[tuple[bool, int, int, BundlePath, int]]] = defaultdict(list)
    for path, words in old.items():
        keys = ["", "", *(word.key for word in words), "", ""]
        for index, word in enumerate(words):
            if fewer[word.key] or word.carries == NEGATION:
                far, previous, key, following, beyond = keys[index : index + 5]
                around = (
                    (previous, key),
                    (key, following),
                    (far, previous, key),
                    (previous, key, following),
                    (key, following, beyond),
                )
                # Its neighbours now stand side by side, which is what dropping just this word looks like.
                closed_up = bool(more[far, previous, following] and more[previous, following, beyond])
                # A negation that was dropped stays dropped, even if another was added somewhere else.
                if (
                    word.carries == NEGATION
                    and closed_up
                    and fewer[far, previous, key]
                    and fewer[key, following, beyond]
                ):
                    dropped[key] += 1
                    yield path, word
                    continue
                likelihood = sum(bool(fewer[part]) for part in around) + 5 * closed_up
                # Where the word is code in one place and prose in another, the sort that became rarer went.
                suspects[key].append((not fewer[key, word.carries], -likelihood, word.carries, path, index))
    for key, found in suspects.items():
        yield from ((path, old[path][index]) for *_, path, index in sorted(found)[: max(fewer[key] - dropped[key], 0)])
