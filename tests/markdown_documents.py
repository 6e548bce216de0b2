"""Generate well-formed Markdown that nests every construct in every container, for comparing the two parsers."""

import random

WORDS = ("token", "retry", "naïve", "数据", "😀", "a_b", "R&amp;D", "5 < 6", "\\*", "\\[no\\](link.md)", "$5", "x")
TARGETS = (
    "a.md",
    "../b/c.md#top",
    "/d%20e.md",
    "<f g.md>",
    "h(1).md",
    "é.md",
    "i\\_j.md",
    "https://example.com/?a&amp;b",
    "",
)


def inline(choose: random.Random) -> str:
    word, target = choose.choice(WORDS), choose.choice(TARGETS)
    return choose.choice(
        (
            *(word, word, f"*{word} on*", f"**{word} on**", "~~old~~"),
            *(f"[{word}]({target})", f"![{word}]({target})", f'[`c` {word}]({target or "t.md"} "a ](title)")'),
            *(
                f"[![badge](badge.svg)]({target})",
                "[text][Ref]",
                "[ref]",
                "[undefined][nowhere]",
                "<https://example.com>",
            ),
            *("`code`", "`` a`b [no](link.md) ``", "`[^no] [[no]] $n$`", "[^1]", "[^missing]", "[spaced](my file.md)"),
            *("$f[x](y)$", "$$a[i](j)$$", "[[Page]]", "![[Page#Part]]", "[[1]](one.md)"),
            *('<a id="Here" href="k.md">k</a>', "<img src='l.png'>", "<!-- [no](link.md) -->"),
        )
    )


def line(choose: random.Random) -> str:
    return " ".join(["Say", *(inline(choose) for _ in range(choose.randint(1, 4)))])


def block(choose: random.Random, depth: int) -> str:
    def indented(first: str, rest: str) -> str:
        head, *tail = blocks(choose, depth + 1, choose.randint(0, 2), line(choose)).split("\n")
        return "\n".join([first + head, *((rest + text).rstrip() for text in tail)])

    leaves = (
        lambda: f"{line(choose)}\n{line(choose)}",
        lambda: (
            f"{'#' * choose.randint(1, 6)} {line(choose)}{choose.choice(('', ' ##', ' {#custom}', ' tab' + chr(9)))}"
        ),
        lambda: f"{line(choose)}\n{choose.choice(('===', '---'))}",
        lambda: f"```python\n[no](link.md) {line(choose)}\n\n# no heading\n```",
        lambda: "Code:\n\n    [no](link.md)\n    é",
        lambda: f"| {line(choose)} | b \\| c |\n|---|:-:|\n| {line(choose)} | {line(choose)} |",
        lambda: '<div id="box">\n<h2>In HTML</h2> [no](link.md) <a href="m.md">m</a>\n</div>',
        lambda: "$$\nE[X](t)\n$$",
        lambda: "***",
    )
    containers = (
        lambda: indented("> ", "> "),
        lambda: "> [!WARNING]\n" + indented("> ", "> "),
        lambda: "\n".join(indented(f"- {box}", "  ") for box in ("", "[ ] ", "[x] ")),
        lambda: "\n".join(indented(f"{number}. ", "    ") for number in (10, 11)),
    )
    return choose.choice(leaves + containers * (depth < 2))()


def blocks(choose: random.Random, depth: int, count: int, first: str) -> str:
    return "\n\n".join([first, *(block(choose, depth) for _ in range(count))])


def document(seed: int) -> str:
    choose = random.Random(seed)
    ending = f'\n\nEnd.\n\n[ref]: {choose.choice(TARGETS[:-1])} "title"\n[unused]:\n  u.md\n\n[^1]: {line(choose)}\n'
    return blocks(choose, 0, choose.randint(1, 6), line(choose)) + ending
