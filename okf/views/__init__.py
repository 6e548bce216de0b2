"""Generate the views: the readable files that okf derives from a project's records.

They are the five YAML ledgers, log.md and the index files of journals and topics. A view can always be rebuilt, but
people may edit some of them, and such an edit is never overwritten unasked.

Read `render` first, then `header` for how an edit is noticed, and `rebuild` for `okf sync`.
"""
