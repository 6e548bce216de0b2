"""Compile regular expressions on first use. Compiling them all at import costs a tenth of the commit hook's time."""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(*self._arguments), name)
        setattr(self, name, value)  # Later uses find the attribute without calling this method.
        return value


def lazy_compile(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, but compile when a method of the pattern is first used. Do not pass the result to `re`."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))
