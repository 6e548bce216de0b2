"""Shorthand for the examples that stand beside each rule."""


def concept(*fields: str, body: str = "", type: str = "Note") -> str:
    return "\n".join(["---", f"type: {type}", *fields, "---", *(["", body] if body else []), ""])


def note(*fields: str, body: str = "", type: str = "Note") -> dict[str, str]:
    """A bundle of one concept."""
    return {"note.md": concept(*fields, body=body, type=type)}


def declaring(version: str, *entries: str) -> dict[str, str]:
    listing = "".join(f"* [{name}]({name})\n" for name in entries)
    return {"index.md": f'---\nokf_version: "{version}"\n---\n\n# Contents\n' + (f"\n{listing}" if listing else "")}
