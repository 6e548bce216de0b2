"""Set okf up in a repository, check the set-up, and take okf out again.

Read `init` first. `doctor` looks for what `init` should have set up, and `uninstall` removes it.
"""
