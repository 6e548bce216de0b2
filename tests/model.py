"""The fold, said again as plainly as possible and sharing no code with it. It reads records as they are stored."""


def live_versions(records):
    """For each item: the set of (record id, section, statement or None) that are live."""
    retracted = {name for record in records for name in record["retracts"]}
    by_item = {}
    for record in records:
        for change in record["ledger_changes"]:
            by_item.setdefault(f"{change['ledger']}:{change['id']}", {})[record["id"]] = (record, change)
    result = {}
    for item, versions in by_item.items():
        reach = {name: _reachable(name, versions) for name in versions}
        standing = versions.keys() - retracted
        live = {
            name
            for name in standing
            if not any(name in reach[other] and other not in reach[name] for other in standing)
        }
        if live:
            changes = {name: versions[name][1] for name in live}
            result[item] = {
                (name, None if c.get("removed") else (c["section"], c["statement"])) for name, c in changes.items()
            }
    return result


def _reachable(start, versions):
    seen, todo = set(), [start]
    while todo:
        record, change = versions[todo.pop()]
        named = {*change["supersedes"], *record["revises"], *record["resolves"]} & versions.keys()
        todo += named - seen
        seen |= named
    return seen


def outcome(records):
    """The settled items with their (section, statement), and the names of those in conflict."""
    meanings = {item: {meaning for _, meaning in versions} for item, versions in live_versions(records).items()}
    settled = {item: next(iter(found)) for item, found in meanings.items() if len(found) == 1 and None not in found}
    return settled, {item for item, found in meanings.items() if len(found) > 1}


def outcome_in_views(ledgers):
    """The same, as the goals and specification ledgers show it."""
    settled, conflicts = {}, set()
    for name, ledger in ledgers.items():
        conflicts |= {f"{name}:{entry['id']}" for entry in ledger["conflicts"]}
        for section, entries in ledger.items():
            if isinstance(entries, list) and section not in ("conflicts", "journal_refs"):
                settled |= {f"{name}:{entry['id']}": (section, entry["statement"]) for entry in entries}
    return settled, conflicts
