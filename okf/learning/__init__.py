"""Propose knowledge from what has already happened. Proposals go into a plan, and never straight into the bundle.

`okf learn` finds lessons in agent transcripts and commit messages: read `run` first. `okf reflect` works from the
usage log instead: read `reflect`.
"""
