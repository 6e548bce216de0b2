"""Find an okf project, read its settings, name its files, and write to it safely.

Start with `model.py`, which defines `Project`. `discovery.py` finds a project, `paths.py` converts and classifies its
paths, and `transaction.py` writes several of its files at once.
"""
