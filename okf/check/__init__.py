"""Check bundles and changes against okf's rules, for `okf validate` and the commit hook.

Read `run` first. It picks the projects and the revisions, and `engine` then runs the checks in `rules/` on each.
"""
