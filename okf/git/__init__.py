"""Run Git and parse its output. No other package knows Git's command line.

Start with `repository.py`, which finds a repository and runs commands in it. The other modules each cover one topic.
"""
