"""Small helpers that know nothing of projects or bundles: text, time, safe file writes, schemas and caching.

The modules stand alone. `text.py` and `files.py` are the two that most of okf uses, so read those first.
"""
