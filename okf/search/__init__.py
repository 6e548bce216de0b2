"""Full-text search over a project's concepts, journals, ledger items and records.

Read `engine` first: it turns a question into ranked hits. `indexing` keeps the SQLite search index in step with the
files, and `pages` defines the entries that it holds.
"""
