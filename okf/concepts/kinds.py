"""The kinds of concept that okf can write. Each has a schema and a template of its name."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from okf.bundle.yaml import writer
from okf.path_types import BundlePath
from okf.util import resources, text


class Part(NamedTuple):
    """A section of the body."""

    name: str
    question: str
    is_required: bool = False


class Kind(NamedTuple):
    name: str
    # What one is called in a sentence.
    noun: str
    type: str
    # What its numbers begin with. Empty for a kind that goes by a name.
    prefix: str
    parts: tuple[Part, ...]
    # The part that describes the whole.
    gist: str

    @property
    def one(self) -> str:
        return f"{'an' if self.noun[0] in 'aeiou' else 'a'} {self.noun}"

    @property
    def folder(self) -> BundlePath:
        return BundlePath(f"{self.name}s/")


DECISION = Kind(
    "decision",
    "decision",
    "Decision",
    "ADR",
    (
        Part("context", "What made a choice necessary"),
        Part("decision", "What was decided", is_required=True),
        Part("rationale", "Why", is_required=True),
        Part("consequences", "What follows from it"),
    ),
    gist="decision",
)
PITFALL = Kind(
    "pitfall",
    "pitfall",
    "Pitfall",
    "PF",
    (
        Part("area", "Where it happens"),
        Part("issue", "What goes wrong", is_required=True),
        Part("impact", "What that costs"),
        Part("resolution", "What to do instead", is_required=True),
    ),
    gist="issue",
)
FEATURE = Kind(
    "feature",
    "feature note",
    "Feature Note",
    "",
    (
        Part("architecture", "How this area is built"),
        Part("patterns", "How things are done in it"),
        Part("gotchas", "What surprises a newcomer"),
    ),
    gist="architecture",
)
PLAYBOOK = Kind(
    "playbook",
    "playbook",
    "Playbook",
    "",
    (Part("when", "When it applies"), Part("steps", "What to do, in order", is_required=True)),
    gist="when",
)
INSIGHT = Kind(
    "insight",
    "insight",
    "Insight",
    "",
    (
        Part("problem", "The problem, as any project could have it", is_required=True),
        Part("solution", "What works", is_required=True),
    ),
    gist="solution",
)
# The sorts of insight, each with ukb's name for it.
CATEGORIES = {
    "transferable-pattern": "TransferablePattern",
    "workflow-pattern": "WorkflowPattern",
    "coding-insight": "CodingInsight",
    "core-system-pattern": "CoreSystemPattern",
}
KINDS = {kind.name: kind for kind in (DECISION, PITFALL, FEATURE, PLAYBOOK, INSIGHT)}
BY_TYPE = {kind.type: kind for kind in KINDS.values()}
BY_PREFIX = {kind.prefix: kind for kind in KINDS.values() if kind.prefix}
# The type of a concept that only keeps a retired number from being used again.
RESERVATION = "Retired Number"
_NAME_CHARACTERS = 60
_DESCRIPTION_CHARACTERS = 200


def path_for(kind: Kind, name: str, title: str) -> BundlePath:
    """`name` is its number, or for other kinds its whole name."""
    words = text.slug(title, 200) if kind.prefix else ""
    words = words if len(words) <= _NAME_CHARACTERS else words[: _NAME_CHARACTERS + 1].rpartition("-")[0]
    return BundlePath(f"{kind.folder}{name}{'-' if words else ''}{words}.md")


def render_body(kind: Kind, parts: Mapping[str, str]) -> str:
    """The kind's template, without the sections that have nothing in them."""
    sections = re.split("(?m)^(?=# )", resources.read(f"templates/{kind.name}.md"))
    filled = (re.sub(r"@@(\w+)", lambda name: parts.get(name[1], "").strip(), section).strip() for section in sections)
    return "\n\n".join(section for section in filled if "\n" in section)


def description_from(source: str) -> str:
    return text.one_line(source.strip().partition("\n\n")[0], _DESCRIPTION_CHARACTERS)


def render_document(fields: Mapping[str, Any], content: str) -> bytes:
    """Fields without a value are left out."""
    present = {key: value for key, value in fields.items() if value not in (None, "", [], ())}
    return (f"---\n{writer.dump(present)}---\n" + (f"\n{content.strip(chr(10))}\n" if content.strip() else "")).encode(
        errors="replace"
    )
