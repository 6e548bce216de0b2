"""Read a Markdown body once, into one model with positions. Start with `outline`.

`native` parses the text into a `Syntax`, or `portable` does where pyromark is not installed. `outline` builds the model
from that, out of the types in `elements`.
"""
