"""Reduce an English word to its stem, so that `retry`, `retries` and `retried` compare as equal.

This serves the comparisons that okf makes in Python. The search index uses SQLite's own stemmer.
"""

import importlib
import importlib.util
import sys
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

# The name under which snowballstemmer's folder is imported without its __init__.py.
_PACKAGE_ALIAS = "_okf_snowballstemmer"
# Anything longer is a digest or encoded data, which would only waste the stemmer's time.
_LONGEST_WORD = 64


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Return the stem of a lower-case word. It need not be a word itself, or a prefix of `word`."""
    if len(word) > _LONGEST_WORD:
        return word
    # A stemmer holds the word that it is working on, so the threads of a server cannot share an instance.
    return str(_english_module().EnglishStemmer().stemWord(word))


@cache
def _english_module() -> Any:
    """Import snowballstemmer's English module alone.

    An ordinary import runs the package's __init__.py, which loads over thirty languages. That takes ten times as
    long, and every search would pay for it.
    """
    spec = importlib.util.find_spec("snowballstemmer")
    if spec is None or spec.submodule_search_locations is None:
        raise ModuleNotFoundError("No module named 'snowballstemmer'", name="snowballstemmer")
    package = ModuleType(_PACKAGE_ALIAS)
    package.__path__ = list(spec.submodule_search_locations)
    sys.modules.setdefault(_PACKAGE_ALIAS, package)
    return importlib.import_module(f"{_PACKAGE_ALIAS}.english_stemmer")
