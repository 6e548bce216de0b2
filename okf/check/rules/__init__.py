"""The rules, one module for each family. `syntax` is the shortest, and a good one to read first.

A module defines each `Rule` with its examples, and then the checks that report it. `okf.check.registry` imports
every module here whose name does not start with an underscore, and explains the kinds of check.
"""
