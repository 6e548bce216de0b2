"""validate checks wiki links, HTML links and anchors on folders, and takes no formula for a link."""

import pytest
from support import concept


def found(folder, *arguments):
    return [(finding["rule"], finding["message"]) for finding in folder.findings(*arguments)]


@pytest.fixture
def bundle(folder):
    body = "# Limits & costs\n\n## Daily {#day}"
    folder.write("network/retry.md", concept("title: When to try again", "aliases: [Second go]", body=body))
    folder.write("network/back-off-policy.md", concept())
    folder.write("network/index.md", "# Network\n")
    folder.write("images/my chart.png", "x")
    return folder


@pytest.mark.parametrize(
    "body",
    [
        "[[retry]] [[Retry]] [[retry.md]] [[network/retry]] [[/network/retry]] [[./network/retry|again]]",
        "[[retry#Limits & costs]] [[retry#limits costs#Daily]] [[retry#day]] [[retry#^a1b2]] [[#Here]]\n\n# Here",
        "![[my chart.png|300]] [[Back-off policy]] [[When to try again]] [[second go]]",
        "| a |\n|---|\n| [[retry\\|again]] |",
        'rows[[i]] df[["a"]] [[1]] [[1, 2]] [[ -f x ]] [[:alpha:]] [[_TOC_]] [[https://example.com|site]] `[[gone]]`',
        '<img src="images/my chart.png" srcset="images/my%20chart.png 2x, /images/my%20chart.png 3x">',
        '<a href="network/retry.md#day">a</a> <a href="#">b</a> <a href="//example.com/a">c</a> <a href="">d</a>',
        '<img src="{{ base }}/a.png"> <include href="a.xml"/> <!-- <img src="a.png"> --> `<img src="a.png">`',
        "A paragraph.\n{: #para }\n\n[]{#spot} [a](#para) [b](#spot)",
        "!!! note\n\n    ```\n    one\n\n    [a](gone.md)\n    ```\n\n        [a](gone.md)",
        "[a](network/#network) [b](images/#anything)",
        "\\(f[x](y)\\) and $ g[x](t) $\n\n\\[\nE[X](t)\n\\]\n\n\\begin{align}\nT[k](x)\n\\end{align}",
        "$$\nE[X](t)\n\nE[Y](s)\n$$",
    ],
)
def test_what_is_right_raises_no_alarm(bundle, body):
    bundle.write("a.md", concept(body=body))
    assert found(bundle) == []


@pytest.mark.parametrize(
    ("body", "rule", "message"),
    [
        ("[[gone|the plan]]", "wiki-link-broken", "no file is named [[gone]]"),
        ("见[[笔记]]", "wiki-link-broken", "no file is named [[笔记]]"),
        ("[[2026-01-02]]", "wiki-link-broken", "no file is named [[2026-01-02]]"),
        ("![[chart.png]]", "wiki-link-broken", "no file is named [[chart.png]]"),
        ("[[work/retry]]", "wiki-link-broken", "no file is named [[work/retry]]"),
        ("[[retry#Weekly]]", "wiki-link-broken", "network/retry.md has no heading #Weekly"),
        ("[[#Weekly]]", "wiki-link-broken", "this file has no heading #Weekly"),
        ("<img src=gone.png>", "html-link-broken", "gone.png does not exist"),
        ('<source srcset="images/my%20chart.png 1x,gone.png 2x">', "html-link-broken", "gone.png does not exist"),
        ("<a href='network/retry.md#x'>a</a>", "html-link-broken", "network/retry.md has no heading #x"),
        ('!!! note "Title"\n\n    See [a](gone.md).', "link-broken", "gone.md does not exist"),
        ('???+ tip\n\n    === "Tab"\n\n        [[gone]]', "wiki-link-broken", "no file is named [[gone]]"),
        ("[a](network/#gone)", "anchor-broken", "network/index.md has no heading #gone"),
        ("\\[[a](gone.md)\\]", "link-broken", "gone.md does not exist"),
        ("Set $HOME as [a](gone) says, and $PATH.", "link-broken", "gone does not exist"),
        ("From $5, see [a](gone), to $6.", "link-broken", "gone does not exist"),
    ],
)
def test_what_is_broken_is_a_warning(bundle, body, rule, message):
    bundle.write("a.md", concept(body=body))
    assert found(bundle) == [(rule, message)]
    assert bundle.errors() == set()


def test_a_wiki_link_in_the_frontmatter_is_checked(bundle):
    bundle.write("a.md", concept("x-related:", '  - "[[retry]]"', '  - "[[gone]]"'))
    assert [(finding["rule"], finding["line"]) for finding in bundle.findings()] == [("wiki-link-broken", 5)]


def test_a_stricter_link_rule_makes_no_error_of_the_other_kinds(folder):
    folder.write("okf.toml", 'bundle = "."\ncontract.enabled = false\n[rules]\nlink-broken = "error"\n')
    folder.write("a.md", concept(body='[[gone]] <img src="gone.png">'))
    assert folder.rules(severity="warning") == {"wiki-link-broken", "html-link-broken"}


def test_a_change_is_told_of_the_links_that_it_breaks_elsewhere(repository):
    repository.write("docs/a.md", concept(body='[[b]] [[old]] <a href="b.md">b</a> [[README]]'))
    repository.write("docs/b.md", concept())
    repository.write("README.md", "Outside the bundle.\n")
    repository.commit()
    repository.git("rm", "-q", "docs/b.md")
    assert found(repository, "docs", "--staged") == [
        ("wiki-link-broken", "no file is named [[b]]"),
        ("html-link-broken", "b.md does not exist"),
    ]
