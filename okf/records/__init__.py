"""Read and write update records, and work out a project's state from them.

Each `okf publish` adds one immutable record file under updates/. Branches only ever add records, so Git merges them
without conflict, and the state is computed from whichever records are present.

Read `fold` first, which explains the model, and then `store`, through which most callers load the state.
"""
