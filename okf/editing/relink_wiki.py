"""Keep `[[wiki links]]` leading to the same files when some files move.

A wiki link goes by name. So it can survive the move of its target, and can be captured by a file that takes its name.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

from okf.bundle import frontmatter, wiki
from okf.bundle.documents import Document
from okf.bundle.edits import Splice
from okf.bundle.markdown.elements import WikiLink
from okf.bundle.markdown.ranges import Ranges
from okf.errors import ParseError
from okf.trees import Tree
from okf.util import text
from okf.util.regex import lazy_compile

_NAME = lazy_compile(r"\[\[([^\[\]|#\n]{1,999}+)")
_ENDS_A_NAME = lazy_compile(r"[\[\]|#\n]")


class WikiMove:
    """The names of a bundle's files before and after one move. Use it while `tree` still shows the bundle before."""

    def __init__(self, tree: Tree, place_of: Callable[[str], str]) -> None:
        self._tree, self._place_of = tree, place_of

    @cached_property
    def _places(self) -> dict[str, str]:
        return {path: self._place_of(text.nfc(path)) for path in self._tree.paths()}

    @cached_property
    def _before(self) -> wiki.Names:
        return wiki.Names(self._places)

    @cached_property
    def _after(self) -> wiki.Names:
        return wiki.Names(self._places.values())

    @cached_property
    def _changed_names(self) -> set[str]:
        moved = (pair for pair in self._places.items() if text.nfc(pair[0]) != pair[1])
        return {_last_slug(path) for pair in moved for path in pair}

    def may_affect(self, data: bytes | None) -> bool:
        """Tell whether a file that stays where it is may have a wiki link that the move changes."""
        if not data or b"[[" not in data:
            return False
        names = _NAME.findall(data.decode(errors="replace"))
        return any(_last_slug(name.rstrip("\\ \t")) in self._changed_names for name in names)

    def targets(self, page: Document) -> list[str]:
        """List the files that the wiki links of a page would no longer lead to, if the page is not rewritten."""
        return [path for _, path in self._lost_links(page, page.path)]

    def splices(self, page: Document, place: str) -> list[Splice]:
        """Return the edits that keep the wiki links of `page` working once it is at `place`."""
        lost = list(self._lost_links(page, place))
        if not lost:
            return []
        body = frontmatter.body_start(page.text)
        rows = Ranges(block.span for block in page.outline.blocks if block.kind == "row")
        splices = []
        for link, path in lost:
            (start, end), (written, _) = link.span, wiki.split(link.target)
            name = self._after.name_for(written, place, self._places[path])
            if _ENDS_A_NAME.search(name):
                message = f"a wiki link cannot lead to {text.one_line(name, 200)}"
                raise ParseError(message, "Choose a name without [, ], | or #.", link.position)
            if start < body:
                name = _escape_for_quotes(name, page.text[start - len("'[[")])
            first = page.text.index(written, start)
            splices.append(Splice(first, first + len(written), name))
            # A link by title is part of its sentence, so its words stay as its label.
            is_bare = page.text.startswith("]]", end) and not link.is_embed
            if is_bare and not self._before.resolve_exactly(page.path, written):
                splices.append(Splice(end, end, ("\\|" if start in rows else "|") + link.target))
        return splices

    def _lost_links(self, page: Document, place: str) -> Iterator[tuple[WikiLink, str]]:
        """Yield each link that would lead elsewhere from `place` after the move, with the file that it leads to now."""
        for link in wiki.find(page):
            name, _ = wiki.split(link.target)
            if not name:
                continue
            if path := self._before.resolve_exactly(page.path, name):
                after = self._after.resolve_exactly(place, name)
            elif wiki.is_meant_as_link(page.text, link) and (path := self._before.resolve(page.path, name)):
                after = self._after.resolve(place, name)
            else:
                continue
            if after != self._places[path]:
                yield link, path


def _last_slug(path: str) -> str:
    return wiki.slug(path.rpartition("/")[2])


def _escape_for_quotes(name: str, quote: str) -> str:
    return name.replace("'", "''") if quote == "'" else name.replace("\\", "\\\\").replace('"', '\\"')
