"""Name the folder that a relative path starts from, so that mypy rejects a path with the wrong base.

All three are plain strings with `/` between their parts. `okf.project.paths.Paths` converts between them.
"""

from typing import NewType

# From the bundle's folder, as in `decisions/ADR-001.md`.
BundlePath = NewType("BundlePath", str)
# From the folder that holds okf.toml, as in `knowledge/decisions/ADR-001.md`.
ProjectPath = NewType("ProjectPath", str)
# From the top of the Git repository, as in `services/api/knowledge/decisions/ADR-001.md`.
RepoPath = NewType("RepoPath", str)
