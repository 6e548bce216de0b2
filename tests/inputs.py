"""Awkward input for the property tests and the fuzzer, and what must hold for any of it."""

from hypothesis import strategies as st

from okf.bundle import documents, edits
from okf.check import registry, summaries
from okf.errors import OkfError, ParseError
from okf.project import config
from okf.records import journal_text, legacy_ledgers, record
from okf.util import secrets

KEYS = "type title tags resource sources id generated verified by at status stale_after superseded_by runtime parameters name computation executor attester usage_window from to usage_count timestamp okf_version Type x-a".split()  # noqa: SIM905
SCALARS = [
    *(
        "Note",
        "Attested Computation",
        "Draft",
        "deprecated",
        "human:a",
        "Human: a",
        "a/1",
        "s",
        "é 日本",
        "a b.md",
        "b.md",
        "/B.md#x",
    ),
    *(
        "2026-01-02",
        "2026-02-30",
        "2026-01-02T03:04:05Z",
        "2026/1/2",
        "0.3",
        "1.10",
        "-1",
        "0x1F",
        "0o7",
        "1e3",
        "1_000",
        ".inf",
        "007",
        "+1",
    ),
    *(
        "",
        "~",
        "null",
        "true",
        "True",
        "no",
        "''",
        "'a''b'",
        '"a\\nb"',
        '"\\u00e9"',
        "!x a",
        "!!str 1",
        "&a b",
        "*a",
        "a: b",
        "a # c",
        "a#b",
        "-",
        "- a",
        "? a",
        "@a",
        "a,b",
        "a\tb",
        "|\n  a\n",
        ">-\n  a\n  b",
        "a\n  b",
        "%a",
        "`a`",
        "a:",
        ":a",
        "<<",
        "[",
        "}",
    ),
]
MARKDOWN = [
    *(
        "\n",
        "\n\n",
        " ",
        "  ",
        "    ",
        "\t",
        "text",
        "é",
        "\u00a0",
        "\\",
        "*",
        "**",
        "_",
        "~",
        "~~",
        "`",
        "``",
        "|",
        "&amp;",
        "&",
        "<",
        ">",
        "!",
        "(",
        ")",
        "[",
        "]",
        ":",
        "'",
        '"',
    ),
    *(
        "\n# ",
        "\n## ",
        "# ",
        " #",
        "\n===\n",
        "\n---\n",
        "\n```\n",
        "\n~~~\n",
        "\n> ",
        "\n* ",
        "\n- ",
        "\n1. ",
        "\n| a | b |\n|---|---|\n| ",
        " | ",
        "\\|",
    ),
    *(
        "Computation",
        "Citations",
        "2026-01-02",
        "2026-03-04",
        "[a](b.md)",
        "[a](B.md#x)",
        "[a](#text)",
        "![a](<c d.png> 't')",
        "[a](a b.md)",
        "[a](../a%20b.md)",
        "[r]",
        "[a][r]",
        "\n[r]: b.md\n",
        "[1]",
    ),
    *(
        "[^s]",
        "[^1]",
        "\n[^s]: ",
        "<a id='x'>",
        "<div>",
        "<!-- okf-ignore -->",
        "<https://a>",
        "https://a/b",
        "[a](https://a)",
        "](",
        "\0",
        "\r\n",
        "\u2028",
    ),
]
PATHS = ("a.md", "sub/a.md", "index.md", "log.md", f"journals/t/{'0' * 36}--t-{'0' * 32}.md")


def _flow(children):
    pairs = st.dictionaries(st.sampled_from(KEYS), children, max_size=3).map(
        lambda d: "{ " + ", ".join(f"{k}: {v}" for k, v in d.items()) + " }"
    )
    return pairs | st.lists(children, max_size=3).map(lambda items: "[" + ", ".join(items) + "]")


_values = st.recursive(st.sampled_from(SCALARS), _flow, max_leaves=5)
_blocks = st.tuples(
    st.sampled_from(["\n  ", "\n  - ", "\n- "]), st.dictionaries(st.sampled_from(KEYS), _values, min_size=1, max_size=3)
).map(
    lambda drawn: (
        drawn[0] + ("\n" + " " * (len(drawn[0]) - 1)).join(f"{key}: {value}" for key, value in drawn[1].items())
    )
)
frontmatters = st.dictionaries(st.sampled_from(KEYS), _values | _blocks, max_size=4).map(
    lambda fields: "".join(f"{key}: {value}\n" for key, value in {"type": "Note", **fields}.items())
)
bodies = st.lists(st.sampled_from(MARKDOWN), max_size=25).map("".join)
pages = st.tuples(frontmatters, bodies).map(lambda parts: f"---\n{parts[0]}---\n{parts[1]}") | bodies


def exercise(data, path="a.md", version="0.3"):
    """Feeds `data` to every parser. Each may refuse it, in its own way and no other."""
    registry.load_rules()
    summary = summaries.summarize(path, data, version, summaries.DocumentChecks(registry.load_checks().document))
    assert all(finding.line >= 1 and finding.column >= 1 and finding.fix for finding in summary.findings)
    assert summary.error is None or (min(summary.error.position) >= 1 and summary.error.fix)
    assert isinstance(record.read_record("updates/t/a--t.yml", data), record.UnreadableRecord)
    secrets.find(data.decode(errors="replace"))
    parsers = (
        lambda: config.parse(data, "okf.toml"),
        lambda: legacy_ledgers.log_entries(data),
        lambda: legacy_ledgers.statements({"goals": legacy_ledgers.read_ledger(data).data}),
        lambda: journal_text.add_note(path, data, "Note", "2026-01-02T03:04:05Z"),
        lambda: journal_text.set_timestamp(data, "2026-01-02T03:04:05Z", "stable"),
        lambda: edits.add_entry(data, "verified", {"by": "a/1"}),
        lambda: [documents.read(path, edits.apply(data, finding.edit)) for finding in summary.findings],
    )
    for parse in parsers:
        try:
            parse()
        except (ParseError, OkfError):
            continue
