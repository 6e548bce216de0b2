"""Proposed edits and where they come from: plans, importers, learning and reflection."""
