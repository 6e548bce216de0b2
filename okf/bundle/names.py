"""Which paths are part of a bundle."""


def is_document(path: str) -> bool:
    return path.endswith(".md") and not is_hidden(path)


def is_hidden(path: str) -> bool:
    """Dot-paths are not part of a bundle, and neither are a JavaScript project's dependencies."""
    return path.startswith((".", "node_modules/")) or "/." in path or "/node_modules/" in path
