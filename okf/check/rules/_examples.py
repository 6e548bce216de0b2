"""Build the small example bundles that document and test each rule."""


def concept(*fields: str, body: str = "", type: str = "Note") -> str:
    """Return the text of a concept. Each of `fields` is a line of its frontmatter."""
    lines = ["---", f"type: {type}", *fields, "---"]
    if body:
        lines += ["", body]
    return "\n".join(lines) + "\n"


def note(*fields: str, body: str = "", type: str = "Note") -> dict[str, str]:
    """Return a bundle of one concept, `note.md`."""
    return {"note.md": concept(*fields, body=body, type=type)}


def root_index(version: str, *entries: str) -> dict[str, str]:
    """Return a bundle of just a root index file, which declares an OKF version and lists `entries`."""
    listing = "".join(f"* [{name}]({name})\n" for name in entries)
    return {"index.md": f'---\nokf_version: "{version}"\n---\n\n# Contents\n' + (f"\n{listing}" if listing else "")}
