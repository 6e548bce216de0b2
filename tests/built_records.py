"""Records made in memory, for tests of the fold."""

from okf.records.record import Record


def record(name, *changes, second=0, seq=0, stream="s", **more):
    at = f"2030-01-01T00:{second // 60:02}:{second % 60:02}Z"
    journal = f"journals/t/{stream}.md"
    return Record(
        at, seq, name, f"updates/t/{name}--t.yml", "t", "t", stream, journal, "", None, changes, name, name, **more
    )
