"""mv keeps wiki links and HTML links leading to the same files."""

import pytest
from support import concept


@pytest.fixture
def bundle(folder):
    folder.write("net/retry-policy.md", concept(body="# Limits"))
    folder.write("net/chart.png", "x")
    folder.write("web/cache.md", concept())
    return folder


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        (
            "net/retry-policy.md",
            "net/back off.md",
            "[[retry-policy]] [[Retry-Policy#Limits|the limits]] ![[retry-policy.md]] `[[retry-policy]]`",
            "[[back off]] [[back off#Limits|the limits]] ![[back off.md]] `[[retry-policy]]`",
        ),
        (
            "net",
            "deep/network",
            "[[retry-policy]] [[net/retry-policy]] [[./net/retry-policy]] [[/net/chart.png]]",
            "[[retry-policy]] [[deep/network/retry-policy]] [[./deep/network/retry-policy]] [[/deep/network/chart.png]]",
        ),
        (
            "net/retry-policy.md",
            "net/again.md",
            "[[Retry policy]]\n\n| a |\n|---|\n| [[Retry policy]] [[retry-policy\\|b]] |",
            "[[again|Retry policy]]\n\n| a |\n|---|\n| [[again\\|Retry policy]] [[again\\|b]] |",
        ),
        ("net/retry-policy.md", "cache.md", "[[cache]] [[retry-policy]]", "[[web/cache]] [[cache]]"),
        (
            "net/chart.png",
            "img/it's.png",
            "![[chart.png|300]] <img src='net/chart.png' srcset=\"net/chart.png 1x, /net/chart.png 2x\">",
            "![[it's.png|300]] <img src='img/it%27s.png' srcset=\"img/it%27s.png 1x, /img/it%27s.png 2x\">",
        ),
        (
            "a.md",
            "sub/a.md",
            '[[./web/cache]] [[cache]]\n\n<a href="net/retry-policy.md#limits"><img src=net/chart&#46;png></a>',
            '[[../web/cache]] [[cache]]\n\n<a href="../net/retry-policy.md#limits"><img src=../net/chart.png></a>',
        ),
    ],
)
def test_links_follow_the_move(bundle, old, new, before, after):
    bundle.write("a.md", concept(body=before).replace("\n", "\r\n"))
    bundle.okf("mv", old, new)
    assert bundle.read(new if old == "a.md" else "a.md") == concept(body=after).replace("\n", "\r\n")
    assert bundle.findings() == []


def test_a_wiki_link_in_the_frontmatter_follows_too(bundle):
    bundle.write("a.md", concept("x-see: ['[[cache]]', \"[[cache|it]]\"]"))
    bundle.okf("mv", "web/cache.md", "web/what's kept.md")
    assert bundle.read("a.md") == concept("x-see: ['[[what''s kept]]', \"[[what's kept|it]]\"]")


def test_a_name_that_no_wiki_link_can_hold_is_refused(bundle):
    bundle.write("a.md", concept(body="[[cache]]"))
    before = bundle.files()
    refused = bundle.okf("mv", "web/cache.md", "web/c#.md", status=None)
    assert refused.status != 0
    assert "Choose a name without" in refused.err
    assert bundle.files() == before
