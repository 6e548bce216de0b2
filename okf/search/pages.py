"""A Markdown file, reduced to what is needed to find it, rank it and say how far to trust it."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from okf.bundle import documents, frontmatter, links, path_fields
from okf.bundle.documents import Document
from okf.bundle.markdown.outline import Outline
from okf.bundle.yaml.values import YamlDocument
from okf.concepts import keys, kinds, numbers
from okf.errors import LimitError, ParseError
from okf.path_types import BundlePath, ProjectPath
from okf.project import layout
from okf.util import clock, text
from okf.util.regex import lazy_compile

CONCEPT, JOURNAL, ITEM, RECORD, UNREADABLE = "concept", "journal", "item", "record", "unreadable"
UNVERIFIED = "unverified"
FAULTY = "unreadable frontmatter"
# Earlier than any time.
ALWAYS_STALE = "0"

_BOOKKEEPING = frozenset(
    {
        "type",
        "title",
        "description",
        "tags",
        "status",
        "generated",
        "verified",
        "author",
        "clineflow",
        "stale_after",
        "x-okf-ukb",
        "x-okf-digest",
    }
)
_URL = lazy_compile(r"[a-z]++://\S++")
_LINK_TARGET = lazy_compile(r"\]\([^\s()]*+\)")
# A word with a slash or an extension in it.
_FILE_NAME = lazy_compile(r"(?<![\w./@+-])[\w@+-]*+(?:[./][\w@+-]*+)++")
_MOST_FILES = 500


class IndexEntry(NamedTuple):
    """Paths are relative to the project. Ledger items and records take the same shape, so that all rank together."""

    path: ProjectPath
    kind: str
    title: str
    # What else `show` knows it by: an item's `ledger:id`, a record's id, a decision's number.
    id: str = ""
    type: str = ""
    description: str = ""
    tags: Sequence[str] = ()
    status: str = ""
    # When its content last changed, if it says.
    at: str = ""
    trust: str = ""
    # Empty if it never goes stale.
    stale_after: str = ""
    # The places that `superseded_by` may mean, likeliest first.
    successors: Sequence[ProjectPath] = ()
    always: bool = False
    priority: int = keys.DEFAULT_PRIORITY
    watches: Sequence[str] = ()
    links: Sequence[str] = ()
    # What its text names that looks like a file, as written.
    files: Sequence[str] = ()
    headings: Sequence[str] = ()
    # The text of the other frontmatter fields.
    details: str = ""
    body: str = ""
    # Orders the records of one second.
    seq: int = 0
    # Who last wrote it, and when it was last verified.
    by: str = ""
    verified_at: str = ""
    # Whether it only stands in for the number in `id`.
    is_placeholder: bool = False
    # The `x-okf-` keys of an insight.
    own_keys: Mapping[str, Any] = {}

    @property
    def name(self) -> str:
        """Unique in its project. An item's path is that of the record that last stated it."""
        return self.id if self.kind == ITEM else self.path

    @property
    def label(self) -> str:
        """The title, after its number if it has one."""
        return f"{self.id}: {self.title}" if numbers.parse_number(self.id) and self.id not in self.title else self.title

    @property
    def newness(self) -> tuple[str, int, str]:
        return self.at, self.seq, self.name


def read_all(files: Mapping[str, bytes], version: str, prefix: str) -> list[IndexEntry]:
    """The paths of `files` start at the bundle, which `prefix` leads to."""
    skimmed = {document.path: document for document in documents.skim_all(files, version)}
    return [
        from_document(skimmed[path], prefix) if path in skimmed else read(path, data, version, prefix)
        for path, data in files.items()
    ]


def read(path: str, data: bytes, version: str, prefix: str) -> IndexEntry:
    """Broken frontmatter is for `validate` to report. The words are still worth finding."""
    try:
        try:
            return from_document(documents.read(path, data, version), prefix)
        except LimitError:
            raise
        except ParseError:
            source = text.decode(data)
    except ParseError as error:
        return IndexEntry(ProjectPath(prefix + path), UNREADABLE, error.message)
    nothing = Outline((), (), (), (), ())
    page = from_document(Document(path, version, source, False, YamlDocument(source, {}), nothing), prefix)
    return page._replace(status=FAULTY, always="\nx-okf-load: always" in source)


def from_document(document: Document, prefix: str) -> IndexEntry:
    fields, path = document.fields, ProjectPath(prefix + document.path)
    body = frontmatter.body(document.text) if document.has_frontmatter else document.text
    headings = [heading.text for heading in document.outline.headings]
    is_journal = (
        layout.is_journal(document.path)
        or path.startswith(layout.LEGACY_JOURNALS)
        or document.type == "Engineering Journal"
    )
    changed, expiry = _time(fields, "generated", "at") or _time(fields, "timestamp"), fields.text("stale_after")
    details = " ".join(_texts({key: value for key, value in fields.data.items() if key not in _BOOKKEEPING}))
    ours = keys.read_keys(fields.data)
    claim = (
        None
        if is_journal
        else numbers.number_use(BundlePath(document.path), fields.data, fields.get("status") == "deprecated")
    )
    targets = list(_targets(document))
    return IndexEntry(
        path=path,
        kind=JOURNAL if is_journal else CONCEPT,
        title=fields.text("title") or next(iter(headings), "") or document.name.removesuffix(".md"),
        id=claim.number if claim else _name(document),
        type=document.type,
        description=fields.text("description") or "",
        tags=[tag for keys, _ in document.entries("tags") if (tag := fields.text(*keys))],
        status=fields.text("status") or "",
        at=changed,
        trust="" if is_journal else _trust(document, changed),
        # One that cannot be parsed is never fresh.
        stale_after=(_time(fields, "stale_after") or ALWAYS_STALE) if expiry else "",
        successors=[
            ProjectPath(posixpath.normpath(prefix + place)) for key, place in targets if key == "superseded_by"
        ],
        always=ours.always,
        priority=ours.priority,
        watches=ours.watches,
        links=list(dict.fromkeys(posixpath.normpath(prefix + place) for _, place in targets)),
        files=files_named(f"{details}\n{body}"),
        headings=headings,
        details=details,
        body=body,
        by=fields.text("generated", "by") or "",
        verified_at=max((_time(fields, *keys, "at") for keys, _ in document.entries("verified")), default=""),
        own_keys=keys.own_keys(fields.data) if document.type == kinds.INSIGHT.type else {},
        is_placeholder=bool(claim and not claim.is_own),
    )


def files_named(source: str) -> list[str]:
    found = _FILE_NAME.findall(_LINK_TARGET.sub("]", _URL.sub(" ", source)))
    names = (
        text.nfc(name.rstrip(".").removeprefix("./").strip("/")) for name in found if "." in name[:-1] or "/" in name
    )
    return [name for name in dict.fromkeys(names) if any(map(str.isalpha, name))][:_MOST_FILES]


def marks(page: IndexEntry, now: str) -> list[str]:
    """What a reader should know before relying on it."""
    is_deprecated = page.status == "deprecated"
    found = {
        "deprecated": is_deprecated,
        "stale": bool(page.stale_after) and page.stale_after <= now and not is_deprecated,
        "draft": page.status == "draft" and page.kind == CONCEPT,
        UNVERIFIED: page.trust == UNVERIFIED and not is_deprecated,
        FAULTY: page.status == FAULTY,
        "in conflict": page.status == "conflict",
    }
    return [mark for mark, holds in found.items() if holds]


def _name(document: Document) -> str:
    """What a concept of a kind without numbers goes by."""
    kind = kinds.BY_TYPE.get(document.type)
    is_named = kind and not kind.prefix and not document.fields.get("superseded_by")
    return (document.fields.text("x-okf-id") or (document.name.removesuffix(".md") if is_named else "")) if kind else ""


def _time(fields: YamlDocument, *keys: str | int) -> str:
    value = fields.get(*keys)
    moment = clock.parse_instant(value) if isinstance(value, str) else None
    return clock.format_utc(moment) if moment else ""


def _trust(document: Document, changed: str) -> str:
    fields = document.fields
    actors = [
        actor
        for keys, _ in document.entries("verified")
        if (actor := fields.text(*keys, "by")) and (document.version < "0.3" or _time(fields, *keys, "at") >= changed)
    ]
    if any(actor.startswith("human:") for actor in actors):
        return "human-reviewed"
    return "machine-confirmed" if actors else UNVERIFIED


def _targets(document: Document) -> Iterator[tuple[str | int, str]]:
    """Where its links and path fields lead, each with the field's name."""
    for link in document.outline.links:
        if link.used and (found := links.resolve(document.path, link.target)) and found.path != document.path:
            yield "", found.path
    for field in path_fields.find(document):
        if field.must_exist and (found := links.resolve(document.path, field.value)):
            yield field.keys[0], found.path
            if field.from_root and document.version < "0.3":
                yield field.keys[0], field.from_root


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
