"""Parse the name of an item as users write it: by ledger (`goals:sso`) or by section (`constraints:region`)."""

from typing import NamedTuple

from okf.errors import OkfError
from okf.project import layout
from okf.util import schema, text


class ItemKey(NamedTuple):
    ledger: str
    # None where only the ledger was named.
    section: str | None
    id: str

    @property
    def item(self) -> str:
        """The item's name in the state, which is the same whichever section it is in."""
        return f"{self.ledger}:{self.id}"


def parse(key: str) -> ItemKey:
    """Split `SECTION:ID` or `LEDGER:ID`. The id is not checked, since only a new one has to follow okf's rules."""
    place, colon, name = key.strip().partition(":")
    if not colon:
        raise OkfError(f"{text.one_line(key, 60)!r} does not name an item", "Write SECTION:ID, as in goals:sso.")
    if place in layout.LEDGER_FILES:
        return ItemKey(place, None, name)
    if place not in layout.LEDGER_OF_SECTION:
        known = [*layout.SECTIONS, *layout.LEDGER_OF_SECTION]
        message = f"{text.one_line(place, 60)} is not a ledger or a section{schema.did_you_mean(place, known)}"
        raise OkfError(message, f"Use one of {', '.join(known)}.")
    return ItemKey(layout.LEDGER_OF_SECTION[place], place, name)
