"""Edit a bundle's files without breaking them: `mv`, `index`, `verify`, `validate --fix` and `migrate --okf-version`.

Each command works out its edits as a `ChangeSet`, which the caller commits or prints. Read `changeset` first.
"""
