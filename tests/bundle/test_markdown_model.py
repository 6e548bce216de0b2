"""What the Markdown model holds, from either parser, and that the two parsers give the same model."""

from collections import Counter

import inputs
import markdown_documents
import pytest
from hypothesis import given, settings
from support import needs_native

from okf.bundle import frontmatter
from okf.bundle.markdown import native, outline, portable
from okf.errors import LimitError
from okf.util import text

PARTS = (
    *("links", "malformed_links", "html_links", "wiki_links", "headings", "code_blocks", "code_spans", "math"),
    *("footnotes", "html", "lists", "blocks"),
)


@pytest.fixture(params=[pytest.param(native, marks=needs_native), portable], ids=["native", "portable"])
def read(request):
    return lambda source, start=0: outline.Outline(source, request.param.parse(source, start), start)


def compare(source, start, covered):
    """Assert that markdown-it gives the model that pyromark does, and count what was compared."""
    ours, oracle = (outline.Outline(source, parser.parse(source, start), start) for parser in (native, portable))
    for part in PARTS:
        assert getattr(ours, part) == getattr(oracle, part), f"{part} of {source!r}"
        covered[part] += len(getattr(ours, part))
    assert ours.anchors() == oracle.anchors()
    covered.update(block.kind for block in ours.blocks)


@needs_native
def test_the_parsers_agree_on_generated_documents():
    covered = Counter()
    for seed in range(150):
        compare("---\ntitle: é\n---\n" + markdown_documents.document(seed), 17, covered)
    kinds = ("paragraph", "heading", "code", "rule", "row", "table", "quote", "list", "item", "footnote")
    assert min(covered[name] for name in (*PARTS, *kinds)) >= 40, covered


@needs_native
def test_the_parsers_agree_on_real_bundles(sample):
    covered = Counter()
    for path, data in sample(".").files().items():
        if path.endswith(".md"):
            source = text.decode(data)
            block = frontmatter.locate(source)
            compare(source, block.body if block else 0, covered)
    assert min(covered[part] for part in ("links", "headings", "code_spans", "footnotes", "blocks")) >= 40, covered


def test_any_text_gives_positions_inside_it(read):
    @settings(max_examples=200)
    @given(inputs.bodies.map(text.normalize))
    def check(source):
        source = source.replace("\0", "")
        found = read(source)
        for part in set(PARTS) - {"lists"}:
            for element in getattr(found, part):
                start, end = getattr(element, "span", (0, 0))
                assert 0 <= start <= end <= len(source)
                assert 1 <= element.position.line <= source.count("\n") + 1

    check()


def test_positions_count_characters_and_spans_hold_the_target_as_written(read):
    source = 'x\n> - 数据 😀 [a](<b c.md> "t") ![](d\\_e.png)\n\n[r]:\n  f.md\n'
    links = read(source, 2).links
    assert [(link.target, link.position, link.used) for link in links] == [
        ("b c.md", (2, 10), True),
        ("d_e.png", (2, 28), True),
        ("f.md", (4, 1), False),
    ]
    assert [source[slice(*link.span)] for link in links] == ["b c.md", "d\\_e.png", "f.md"]


@pytest.mark.parametrize(
    ("source", "formulas", "targets"),
    [
        ("The step is $T[k](x)$.", ["T[k](x)"], []),
        ("So\n$$\nM[f](s)\n$$", ["\nM[f](s)\n"], []),
        ("It costs $5, see [prices](a.md), or $6.", [], ["a.md"]),
        ("In $HOME/[this](a.md)/$USER", [], ["a.md"]),
        ("`$a` [b](a.md) `c$`", [], ["a.md"]),
        ("\\$a [b](a.md)$", [], ["a.md"]),
        ("[a]($x) and [b](y$)", [], ["$x", "y$"]),
        ("$$ opens\n\n[a](a.md)\n\nand $$ closes", [], ["a.md"]),
        ("The $PATH in [x](a.md) matches ^a$ only", ["PATH in [x](a.md) matches ^a"], ["a.md"]),
        ("$a [b](c.d) + [0, 1](x/2)$", ["a [b](c.d) + [0, 1](x/2)"], []),
        ("[The value $n$](a.md)", ["n"], ["a.md"]),
    ],
)
def test_a_formula_hides_links_and_a_price_does_not(read, source, formulas, targets):
    found = read(source)
    assert [formula.text for formula in found.math] == formulas
    assert [link.target for link in found.links] == targets


def test_anchors(read):
    found = read("# Retry policy {#Retries}\n## A `b` ![c](d)\n## Same\n## Same\t\n## Ⓐ First\n<p id=x data-id='no'>\n")
    assert (found.headings[0].text, found.headings[0].id) == ("Retry policy", "Retries")
    assert found.anchors() == ["retry-policy-retries", "a-b-", "same", "same-1", "ⓐ-first", "retries", "x"]


def test_html_and_wiki_links(read):
    source = (
        '<img alt="src=no" src="a&amp;b.png">\n\n[[Page#Part|the part]] ![[c.png]] `[[no]]` <!-- <a href="no"> -->\n'
    )
    found = read(source)
    assert [(link.target, source[slice(*link.span)]) for link in found.html_links] == [("a&b.png", "a&amp;b.png")]
    assert [(link.target, link.label, link.is_embed, link.position) for link in found.wiki_links] == [
        ("Page#Part", "the part", False, (3, 1)),
        ("c.png", "", True, (3, 24)),
    ]


def test_blocks_know_their_headings_tasks_and_alerts(read):
    found = read("# A\n## B\n- [x] `done`\n- [ ] open\n\n## C\n> [!NOTE]\n> Mind\n> this.\n\n| a |\n|---|\n| b |\n")
    assert [(block.kind, block.position, block.end, block.trail) for block in found.blocks] == [
        ("heading", (1, 1), (1, 4), ()),
        ("heading", (2, 1), (2, 5), ("A",)),
        ("list", (3, 1), (4, 11), ("A", "B")),
        ("item", (3, 1), (3, 13), ("A", "B")),
        ("item", (4, 1), (4, 11), ("A", "B")),
        ("heading", (6, 1), (6, 5), ("A",)),
        ("quote", (7, 1), (9, 8), ("A", "C")),
        ("paragraph", (7, 3), (9, 8), ("A", "C")),
        ("table", (11, 1), (13, 6), ("A", "C")),
        ("row", (11, 1), (11, 6), ("A", "C")),
        ("row", (13, 1), (13, 6), ("A", "C")),
    ]
    assert [block.checked for block in found.blocks if block.kind == "item"] == [True, False]
    assert [block.alert for block in found.blocks if block.alert] == ["note"]
    assert [(span.text, span.position) for span in found.code_spans] == [("done", (3, 7))]


def test_nesting_past_the_limit_is_refused_at_its_line(read):
    assert [link.target for link in read("> " * 50 + "[a](b.md)").links] == ["b.md"]
    with pytest.raises(LimitError) as refused:
        read("Text\n\n" + "> " * 51 + "[a](b.md)")
    assert refused.value.position.line == 3


@pytest.mark.parametrize(
    "brackets", ["[" * 3000, "[]" * 1500, "[" * 1500 + "]" * 1500, "![" * 1500, "[![" * 1000, "[^" * 1500, "[a " * 1000]
)
def test_a_link_after_a_run_of_brackets_is_found(read, brackets):
    assert [link.target for link in read(f"{brackets} [a](b.md)").links] == ["b.md"]
