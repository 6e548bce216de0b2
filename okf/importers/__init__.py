"""Bring other tools' knowledge into the bundle, for `okf import`. Read `_base` first, for what the importers share.

Each module whose name has no leading underscore is a command, with the module's docstring as its help. It defines
`EXAMPLE`, a sample argument, and `read(project, source)`, which returns the concepts that it found and what it skipped.
"""
