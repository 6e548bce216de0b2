"""Write and maintain decisions, pitfalls, feature notes and insights: add, list, review, deprecate and renumber them.

`okf.concepts.kinds` describes the four kinds. Read `add` first.
"""
