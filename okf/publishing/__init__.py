"""Add records to a bundle, and correct or restore the records that were published before.

Read `writer` first: every command that adds a record goes through its `RecordWriter`. `publish` is the usual caller.
"""
