"""Fits sections of text into a number of tokens, and says what was left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from okf.bundle import links
from okf.bundle.markdown.outline import escape_markdown
from okf.project import installation
from okf.util import text, tokens

SMALLEST_BUDGET = 30
BRIEF_CHARACTERS = 160
_TITLE = "# Briefing\n"
_LEFT_OUT = "\n## Left out\n"


class Line(NamedTuple):
    """`text` ends in a line break. `brief` stands in for it where the whole does not fit."""

    text: str
    brief: str = ""


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    entries: Sequence[Line]
    # The command that shows what is left out.
    show: str
    # How much of the budget it may take before the later sections have had theirs.
    share: float
    # How many more there are than `entries`.
    beyond: int = 0


class Omission(NamedTuple):
    section: str
    title: str
    entries: int
    show: str


class Briefing(NamedTuple):
    text: str
    tokens: int
    # The entries of each section, by its name.
    sections: Mapping[str, Sequence[str]]
    omitted: Sequence[Omission]


def runnable_command(words: str) -> str:
    return installation.qualify_commands(f"`{words}`")[1:-1]


def make_line(lead: str, statement: str) -> Line:
    whole, cut = (f"{lead}{text.one_line(statement, length)}\n" for length in (None, BRIEF_CHARACTERS))
    return Line(whole, cut if cut != whole else "")


def make_link(title: str, path: str) -> str:
    return f"[{escape_markdown(title, 100)}]({links.relative('', path)})"


def fit(sections: Sequence[Section], budget: int, larger: str) -> Briefing:
    """`larger` is the command for a larger briefing."""
    fallback = f"\nMore: `{runnable_command(larger)}`\n"
    room = budget - tokens.estimate(_TITLE)
    while True:
        chosen = _chosen(sections, room)
        omitted = [
            Omission(section.name, section.title, left, runnable_command(section.show))
            for section, texts in zip(sections, chosen, strict=True)
            if (left := section.beyond + sum(texts.get(n) != entry.text for n, entry in enumerate(section.entries)))
        ]
        footer = _LEFT_OUT + "".join(f"- {entry.title}: {entry.entries:,}, `{entry.show}`\n" for entry in omitted)
        footer = "" if not omitted else footer if tokens.estimate(footer) <= budget // 2 else fallback
        kept = [(s, [texts[n] for n in sorted(texts)]) for s, texts in zip(sections, chosen, strict=True) if texts]
        whole = _TITLE + "".join(_heading(section) + "".join(texts) for section, texts in kept) + footer
        if room <= 0:
            whole, kept = "There is no room: raise --budget.\n", []
        excess = tokens.estimate(whole) - budget
        if excess <= 0:
            return Briefing(whole, budget + excess, {section.name: texts for section, texts in kept}, omitted)
        room -= excess


def _heading(section: Section) -> str:
    return f"\n## {section.title}\n"


def _chosen(sections: Sequence[Section], room: int) -> list[dict[int, str]]:
    """First each section gets its share, or at least one entry. What room is left then goes to them in order."""
    chosen: list[dict[int, str]] = [{} for _ in sections]
    shares = [int(room * section.share) for section in sections]
    for is_shared_out in (True, False):
        for section, texts, share in zip(sections, chosen, shares, strict=True):
            spent = 0
            for number, entry in enumerate(section.entries):
                present = texts.get(number, "")
                for form in filter(None, entry) if present != entry.text else ():
                    cost = tokens.estimate(form if texts else _heading(section) + form) - tokens.estimate(present)
                    is_least = not texts and form == (entry.brief or entry.text)
                    if cost <= room and (not is_shared_out or is_least or spent + cost <= share):
                        texts[number], room, spent = form, room - cost, spent + cost
                        break
                if number not in texts:
                    break
    return chosen
