"""Build the briefing that `okf context` prints, within a budget of tokens.

Read `build` first. It takes sections from `from_records` and `from_index`, and `budget` cuts them to size.
"""
