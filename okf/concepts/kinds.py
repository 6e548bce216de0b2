"""Define the kinds of concept that okf can write, such as decisions and pitfalls, and render their files.

Each kind has a schema in schemas/ and a template in templates/, both named after it.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from okf.bundle.yaml import writer
from okf.path_types import BundlePath
from okf.project import layout
from okf.util import resources, text


class Part(NamedTuple):
    """A section of the body."""

    name: str
    # The prompt that asks the user for it.
    question: str
    is_required: bool = False


class Kind(NamedTuple):
    """A kind of concept. `name` is its command, and `type` the value of its `type` field."""

    name: str
    # What a message calls a concept of this kind.
    noun: str
    type: str
    # The start of its numbers, as in ADR-007. Empty for a kind whose concepts have names instead.
    prefix: str
    parts: tuple[Part, ...]
    # The name of the part that the default description is taken from.
    gist: str

    @property
    def one(self) -> str:
        """The noun with its article, as in "an insight"."""
        return f"{'an' if self.noun[0] in 'aeiou' else 'a'} {self.noun}"

    @property
    def folder(self) -> BundlePath:
        return BundlePath(f"{self.name}s/")


DECISION = Kind(
    name="decision",
    noun="decision",
    type="Decision",
    prefix="ADR",
    parts=(
        Part("context", "What made a choice necessary"),
        Part("decision", "What was decided", is_required=True),
        Part("rationale", "Why", is_required=True),
        Part("consequences", "What follows from it"),
    ),
    gist="decision",
)
PITFALL = Kind(
    name="pitfall",
    noun="pitfall",
    type="Pitfall",
    prefix="PF",
    parts=(
        Part("area", "Where it happens"),
        Part("issue", "What goes wrong", is_required=True),
        Part("impact", "What that costs"),
        Part("resolution", "What to do instead", is_required=True),
    ),
    gist="issue",
)
FEATURE = Kind(
    name="feature",
    noun="feature note",
    type="Feature Note",
    prefix="",
    parts=(
        Part("architecture", "How this area is built"),
        Part("patterns", "How things are done in it"),
        Part("gotchas", "What surprises a newcomer"),
    ),
    gist="architecture",
)
PLAYBOOK = Kind(
    name="playbook",
    noun="playbook",
    type="Playbook",
    prefix="",
    parts=(Part("when", "When it applies"), Part("steps", "What to do, in order", is_required=True)),
    gist="when",
)
INSIGHT = Kind(
    name="insight",
    noun="insight",
    type="Insight",
    prefix="",
    parts=(
        Part("problem", "The problem, as any project could have it", is_required=True),
        Part("solution", "What works", is_required=True),
    ),
    gist="solution",
)
# The categories of insight, each with its name in the ukb format.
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
    """Return the path of a new concept. For a numbered kind, `name` is the number, and the title follows it."""
    slug = text.slug(title, 200) if kind.prefix else ""
    if len(slug) > _NAME_CHARACTERS:
        slug = slug[: _NAME_CHARACTERS + 1].rpartition("-")[0]  # Cut between words.
    stem = f"{name}-{slug}" if slug else name
    return BundlePath(f"{kind.folder}{layout.portable_name(stem)}.md")


def render_body(kind: Kind, parts: Mapping[str, str]) -> str:
    """Return the kind's template with each `@@part` filled in, less the sections that are then only a heading."""
    from okf.bundle.markdown.open_blocks import close_blocks  # The commit hook needs the kinds, and not the parser.

    sections = re.split("(?m)^(?=# )", resources.read(f"templates/{kind.name}.md"))
    closed = {name: close_blocks(part.strip()) for name, part in parts.items()}
    filled = (re.sub(r"@@(\w+)", lambda name: closed.get(name[1], ""), section).strip() for section in sections)
    return "\n\n".join(section for section in filled if "\n" in section)


def description_from(source: str) -> str:
    """Return the first paragraph of a text as one short line."""
    return text.one_line(source.strip().partition("\n\n")[0], _DESCRIPTION_CHARACTERS)


def render_document(fields: Mapping[str, Any], content: str) -> bytes:
    """Return a concept's file, with `fields` as its frontmatter. Empty fields are left out."""
    present = {key: value for key, value in fields.items() if value not in (None, "", [], ())}
    document = f"---\n{writer.dump(present)}---\n"
    if content.strip():
        document += "\n" + content.strip("\n") + "\n"
    return document.encode(errors="replace")
