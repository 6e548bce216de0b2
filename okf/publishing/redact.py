"""`record redact`: blanks a secret in everything published, under a record that announces each change."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace

from okf.errors import Notice, OkfError, ParseError, Refusal
from okf.path_types import BundlePath
from okf.project import layout, transaction
from okf.project.model import Project
from okf.publishing import writer
from okf.publishing.writer import Published, RecordWriter
from okf.records import redaction, store
from okf.records.draft import Draft
from okf.records.record import Record, Redaction, load_record, read_record
from okf.util import secrets, text

_HISTORY = Notice(
    "Git history still holds the secret, and so does every clone, if it was ever committed",
    "Revoke or rotate it now. Only rewriting history takes it out of Git.",
)


def redact(
    project: Project,
    name: str | None = None,
    *,
    literals: Collection[str] = (),
    summary: str | None = None,
    dry_run: bool = False,
) -> Published:
    """Blanks `literals`, or else what looks like a secret in the record `name` or anywhere, wherever it was copied."""
    if any(len(literal) < redaction.SHORTEST or literal in secrets.REDACTED for literal in literals):
        raise OkfError(
            "that text is too short to redact", f"Give the whole secret: {redaction.SHORTEST} characters or more."
        )
    with writer.open_writer(project, dry_run=dry_run, tolerate_broken=True) as session:
        tree = session.tree
        paths = sorted(
            path for path in tree.paths() if path.endswith((".md", ".yml", ".yaml")) and not layout.is_view(path)
        )
        contents = dict(zip(paths, tree.read_each(paths), strict=True))
        published = {
            path: data
            for path, data in contents.items()
            if path.startswith(layout.IMMUTABLE) or layout.is_journal(path)
        }
        values = sorted(set(literals) or _detected(session, published, name), key=len, reverse=True)
        after = _blanked_files(published, values)
        announced = [Redaction(path, text.digest(published[path]), text.digest(data)) for path, data in after.items()]
        if not announced:
            raise Refusal(
                "no journal or published file holds "
                + ("that text" if literals else "anything that looks like a secret"),
                "Give the exact text: `okf record redact --text TEXT`.",
            )
        for path, data in after.items():
            _require_clean(session, announced, path, published[path], data, values)
        default = f"Redacted a secret in {text.plural(len(after), 'file')}"
        draft = Draft(
            text.require_text(_blanked((summary or default).encode(), values).decode(), "the summary"),
            redactions=announced,
        )
        # What was once called a false alarm has turned out not to be one.
        draft = replace(
            draft,
            disallowed=sorted({secrets.Secret(0, value, "").fingerprint for value in values} & session.state.allowed),
        )
        journal = writer.current_journal(session, "Redact a secret")
        journal = replace(journal, content=_blanked(journal.content, values))
        if others := [
            project.display_path(path)
            for path, data in contents.items()
            if path not in published and _blanked(data, values) != data
        ]:
            session.notices.append(
                Notice(f"the secret is also in {text.join_some(others)}", "Take it out of those by hand.")
            )
        session.notices.append(_HISTORY)
        writes = [
            transaction.in_bundle(project, path, published[path], data)
            for path, data in after.items()
            if path != journal.path
        ]
        # Any other secret that is already published must not keep this one from being blanked.
        elsewhere = frozenset(s.fingerprint for s, _ in redaction.secrets_in(journal.path, journal.content))
        lenient = replace(session, state=replace(session.state, allowed=session.state.allowed | elsewhere))
        prepared = writer.prepare(lenient, draft, journal)
        if not dry_run:
            project.cache.clear()  # It holds statements and summaries.
        return writer.commit(session, prepared, also=writes)


def _detected(session: RecordWriter, published: Mapping[BundlePath, bytes], name: str | None) -> set[str]:
    """Naming a record overrides an earlier claim that what it holds is no secret."""
    if name is None:
        found = (secret for path, data in published.items() for secret, _ in redaction.secrets_in(path, data))
        return {secret.value for secret in found if secret.fingerprint not in session.state.allowed}
    path = store.require_record(store.record_paths(session.tree), name)
    record = read_record(path, published[path])
    places = [path, record.snapshot or record.journal] if isinstance(record, Record) else [path]
    return {secret.value for place in places for secret, _ in redaction.secrets_in(place, published.get(place, b""))}


def _blanked_files(published: Mapping[BundlePath, bytes], values: list[str]) -> dict[BundlePath, bytes]:
    after = {path: _blanked(data, values) for path, data in published.items()}
    for path in filter(layout.is_record, published):
        record = read_record(path, published[path])
        named = (record.snapshot or record.journal) if isinstance(record, Record) else BundlePath("")
        if (
            isinstance(record, Record)
            and after.get(named) != published.get(named)
            and text.has_digest(published[named], record.digest)
        ):
            after[path] = redaction.replace_digest(
                after[path].decode(), record.digest, text.digest(after[named])
            ).encode()
    return {path: data for path, data in after.items() if data != published[path]}


def _blanked(data: bytes, values: list[str]) -> bytes:
    for value in values:
        escaped = (json.dumps(value, ensure_ascii=ascii_only)[1:-1] for ascii_only in (False, True))
        for spelling in (*escaped, value, value.replace("\n", "\r\n")):
            data = data.replace(spelling.encode(errors="replace"), secrets.REDACTED.encode())
    return data


def _require_clean(
    session: RecordWriter, announced: list[Redaction], path: BundlePath, before: bytes, after: bytes, values: list[str]
) -> None:
    """The contract must accept the result, and a record must not still hold the secret in another spelling."""
    try:
        texts = [value for _, value in redaction.texts_of(load_record(after))] if layout.is_record(path) else []
    except ParseError:
        texts = []
    if not redaction.explains(announced, path, before, after) or any(
        value in held for value in values for held in texts
    ):
        message = (
            f"that text cannot be blanked in {session.project.display_path(path)} "
            "without changing what the record means"
        )
        raise Refusal(message, "Give only the secret itself with --text, as it is spelled in that file.")
