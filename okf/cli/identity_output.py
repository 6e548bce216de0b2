"""Print the identity that a clone publishes under, for okf's command line and for ClineFlow's."""

from okf.cli import output
from okf.records import identity
from okf.records.identity import Identity


def report_identity(pinned: Identity, detected: Identity | None = None, *, as_json: bool) -> None:
    """Print the pinned identity. `detected` is the identity that Git's settings give now, if that differs."""
    data: dict[str, object] = {"id": pinned.id, "source": pinned.source, "name": pinned.name, "pinned": True}
    if detected:
        data["detected_change"] = {"source": detected.source, "id": detected.id}
    output.emit(data, [f"{pinned.id} (from the {pinned.source} {pinned.value})"], as_json=as_json)
    if detected:
        output.echo_notices([identity.change_notice(pinned, detected)])
