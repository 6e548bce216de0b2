"""Plans: numbered edits to the bundle that an agent or okf proposes, and that a person approves item by item.

Read `items` for what a plan holds, and then `lifecycle` for how it is made, applied and checked.
"""
