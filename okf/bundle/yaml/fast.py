"""Frontmatter values from yaml-rs, for YAML plain enough that every 1.2 reader agrees on it."""

from typing import Any

from okf import limits
from okf.util import native
from okf.util.regex import lazy_compile

_KEY = r"(?!(?i:true|false|null|inf|nan|infinity):)[A-Za-z][A-Za-z0-9_-]{0,99}+:"
_QUOTED = r""""[^"\\\n]*+"|'[^'\n]*+'(?!')"""
# Readers disagree on the rarer spellings of numbers, booleans and null. A date or an id is no number.
_AMBIGUOUS = r"(?:[-+]?[0-9.][0-9a-fA-FoOxXbB_.]*+(?:[-+][0-9]*+)?|(?i:true|false|null|[-+]?\.?(?:inf|nan|infinity)))"
_CERTAIN = r"(?:true|false|null|0|[1-9][0-9]{0,14}+)"
# No indicator starts it, and it holds no comment and no colon before a space.
_FIRST = r"(?:[^\W_]|[/(]|\.\.?/)"
_PLAIN = rf"{_CERTAIN}(?= *+\n)|(?!{_AMBIGUOUS} *+\n){_FIRST}(?:[^\n:#]++|:(?![ \n])|(?<! )#)*+"
_PLAIN_IN_FLOW = rf"{_CERTAIN}(?= *+[,\]}}])|(?!{_AMBIGUOUS} *+[,\]}}]){_FIRST}(?:[^\n:#,?\[\]{{}}\"']++|:(?=[\w/]))*+"
_ITEM = rf"(?:{_KEY} ++)?(?:{_QUOTED}|{_PLAIN_IN_FLOW}) *+"
_FLOW = rf"[\[{{] *+(?:{_ITEM}(?:, *+{_ITEM})*+)?[\]}}]"
# Each line is whole in itself: a comment, or a key or a list entry with a value that ends on that line.
_PLAIN_YAML = lazy_compile(rf"(?:#.*+\n|\n| {{0,16}}+(?:(?:- )?{_KEY}|-)(?: ++(?:{_QUOTED}|{_FLOW}|{_PLAIN}))? *+\n)*+")
# In braces, a value with no key becomes a key, and need not be text.
_KEYLESS = lazy_compile(rf"\{{(?! *+(?:{_KEY} |\}}))|\{{[^}}\n]*?, *+(?!{_KEY} )")


def read_mapping(source: str) -> dict[str, Any] | None:
    """None unless it is a mapping, within the limits."""
    reader = native.module("yaml_rs")
    if reader is None or len(source) > limits.YAML_ITEMS or not source.replace("\n", "").isprintable():
        return None
    if not _PLAIN_YAML.fullmatch(source) or _KEYLESS.search(source):
        return None
    try:
        data = reader.loads(source, parse_datetime=False)
    except Exception:  # Whatever went wrong, the reference reader explains it.
        return None
    return data if isinstance(data, dict) else None
