"""Read YAML by the quickest way that gives the right result. ruamel.yaml is imported only when it is needed."""

from collections.abc import Collection, Mapping

from okf import limits
from okf.bundle.yaml import native
from okf.bundle.yaml.values import Span, YamlDocument
from okf.errors import ParseError
from okf.util.schema import KeyPath


def parse_yaml(
    source: str,
    start: int = 0,
    end: int | None = None,
    *,
    typed_keys: Collection[str] | None = None,
    item_limit: int = limits.YAML_ITEMS,
) -> YamlDocument:
    """Read `source[start:end]`, or raise a `ParseError` that names the likely cause.

    With `typed_keys`, only those keys hold numbers or booleans, and every other value is text.
    """
    stop = len(source) if end is None else end

    def read_with_reference() -> YamlDocument:
        from okf.bundle.yaml import reference

        return reference.parse(source, start, stop, typed_keys, item_limit)

    def find_spans() -> Mapping[KeyPath, Span]:
        try:
            return native.find_spans(source, start, stop) or read_with_reference().spans
        except ParseError:  # Only yaml-rs can read this text, so its findings point at the start of the file.
            return {}

    data = native.read_mapping(source[start:stop]) if typed_keys is None else None
    return read_with_reference() if data is None else YamlDocument(source, data, find_spans, simple_range=(start, stop))
