"""Seeded repositories to measure: one of records, and one of concepts."""

import hashlib
import json
import os
import random
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from okf.project import layout
from okf.records import journal_text

WORDS = (  # noqa: SIM905
    "account batch cache client column deploy event export field index invoice job key ledger limit metric order "
    "partition payment policy query queue region report request retry schema service session table token user window"
).split()
START = datetime(2024, 1, 1, tzinfo=UTC)
RECORDS_PER_JOURNAL = 10
TOPICS = 50
AWKWARD_FIELDS = (
    "",
    "confidence: 0.95\nversion: 1.10\n",
    "notes: >-\n  Folded over\n  two lines.\n",
    'summary: "Says \\"quoted\\" things: twice"  # and a comment\n',
    "x-owner:\n  team: Zürich 数据\n  contacts:\n    - { name: a, hours: [9, 17] }\n",
    "remark: A plain value that\n  goes on below\nempty:\n",
)
AWKWARD_TEXTS = (
    "Plain text.",
    '<details>\n<summary>More</summary>\n<a id="more"></a>Q&amp;A<br>\n</details>',
    "See [the guide][g], and `[not](a-link.md)`.\n\n[g]: https://example.com/guide",
    "> [!NOTE]\n> It costs $5 \u2014 or $n \\log n$.\n\n- [x] Done\n- [ ] To do",
    "\tIndented\twith tabs",
)
# By a concept's number, modulo 30. A third finding is in the frontmatter.
FAULTY_TEXTS = {0: "\n\nSee [what is gone](gone.md).", 20: "\n\nSee [above](#shema)."}
PER_FOLDER = 100


def sentence(choose, words=12):
    return " ".join(choose.choices(WORDS, k=words)).capitalize() + "."


def paragraph(choose, sentences):
    return " ".join(sentence(choose) for _ in range(sentences))


def write(root, path, content):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(content.encode())


def commit_all(root):
    """Packed, as a clone is."""
    for command in ("add -A", "commit -q -m Generated", "repack -adq --window=0"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)


def records(root: Path, count: int) -> None:
    """Each record has a 3 KB snapshot and changes two of count / 5 items, so most changes are revisions."""
    choose, live = random.Random(count), {}

    def new_id():
        return str(uuid.UUID(int=choose.getrandbits(128), version=4))

    for number in range(count):
        at = (START + timedelta(minutes=5 * number)).strftime("%Y-%m-%dT%H:%M:%SZ")
        if number % RECORDS_PER_JOURNAL == 0:
            topic, stream, tenant = f"topic-{choose.randrange(TOPICS)}", new_id(), f"t-{choose.randrange(1, 9):032x}"
            journal, title = layout.journal_path(topic, stream, tenant), sentence(choose, 4)
        closes = number % RECORDS_PER_JOURNAL == RECORDS_PER_JOURNAL - 1 and choose.random() < 0.95
        status, record = "stable" if closes else "draft", new_id()
        body = "".join(
            f"\n# {name}\n\n{paragraph(choose, 8)}\n" for name in ("Goal", "Work Log", "Decisions", "Testing")
        )
        text = journal_text.render_header(journal, title, title, at, status=status).decode() + body
        changes = []
        for item in choose.sample(range(max(count // 5, 2)), 2):
            section = list(layout.LEDGER_OF_SECTION)[item % len(layout.LEDGER_OF_SECTION)]
            change = {"ledger": layout.LEDGER_OF_SECTION[section], "id": f"item-{item}", "statement": sentence(choose)}
            changes.append({**change, "section": section, "supersedes": live.get(item, [])})
            live[item] = [record]
        snapshot, summary = layout.snapshot_path(topic, record), {"summary": sentence(choose)}
        stored = {
            "schema": 3,
            "id": record,
            "at": at,
            "author": {"id": tenant},
            "topic": topic,
            "stream": stream,
            "journal": {
                "path": f"knowledge/{journal}",
                "sha256": hashlib.sha256(text.encode()).hexdigest(),
                "snapshot": f"knowledge/{snapshot}",
            },
            "reviews": dict.fromkeys(layout.LEDGER_FILES, "changed"),
            "ledger_changes": changes,
            "timeline": summary,
            "log": summary,
            "revises": [],
            "retracts": [],
            "resolves": [],
            "okf": {
                "format": 1,
                "seq": number + 1,
                "title": title,
                "status": status,
                "next": sentence(choose),
                "files": ["src/app.py"],
            },
        }
        write(root, f"knowledge/{layout.record_path(topic, record, tenant)}", json.dumps(stored, indent=2) + "\n")
        write(root, f"knowledge/{snapshot}", text)
        write(root, f"knowledge/{journal}", text)
    write(root, "src/app.py", "pass\n")
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, check=True)
    subprocess.run(["okf", "init", "--no-hooks"], cwd=root, check=True, capture_output=True)
    commit_all(root)


def concepts(root: Path, count: int, seed: int = 0) -> None:
    """Write concepts of about 2.5 KB, each with two sources, footnotes, a table, code and five links.

    As in a real bundle, most also have something awkward in the frontmatter or the body, and one in ten has a finding.
    """
    choose, listings = random.Random(count + seed), {}

    def path_of(number):
        return f"area-{number // PER_FOLDER}/concept-{number}.md"

    def link(fragment=""):
        return f"[{choose.choice(WORDS)}]({choose.choice(('/', '../'))}{path_of(choose.randrange(count))}{fragment})"

    for number in range(count):
        title, description = sentence(choose, 3)[:-1], sentence(choose)
        rows = "".join(f"| `{choose.choice(WORDS)}_id` | STRING | {sentence(choose, 5)} |\n" for _ in range(6))
        text = f"""---
type: Table
title: {title}
description: {description}
tags: [{", ".join(choose.sample(WORDS, 3))}]
generated: {{ by: writer/1.0, at: "2026-01-{number % 28 + 1:02}T09:00:00Z" }}
sources:
  - id: guide
    resource: https://example.com/guide/{number}
    title: {sentence(choose, 3)}
  - id: upstream
    resource: /{path_of(choose.randrange(count))}
{choose.choice(AWKWARD_FIELDS)}{"status: Draft" + chr(10) if number % 30 == 10 else ""}---

{paragraph(choose, 4)}[^guide] See {link()} and {link("#schema")}.

# Schema

| Column | Type | Meaning |
|---|---|---|
{rows}
# Notes

- {sentence(choose)} {link()}
- {sentence(choose)} {link()}

{paragraph(choose, 4)}[^upstream] Compare {link()}.

```sql
SELECT {choose.choice(WORDS)}[0](x) FROM t  -- no link
```

{choose.choice(AWKWARD_TEXTS)}{FAULTY_TEXTS.get(number % 30, "")}

[^guide]: The guide
[^upstream]: The upstream table
"""
        write(root, path_of(number), text)
        folder, name = path_of(number).split("/")
        listings.setdefault(folder, []).append(f"* [{title}]({name}) - {description}\n")
    for folder, entries in listings.items():
        write(root, f"{folder}/index.md", f"# {folder}\n\n{''.join(entries)}")
    folders = "".join(f"* [{folder}]({folder}/index.md)\n" for folder in listings)
    write(root, "index.md", f'---\nokf_version: "0.2"\n---\n\n# Areas\n\n{folders}')
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, check=True)
    commit_all(root)


def project(root: Path, count: int) -> None:
    """The same concepts, in a project with one record."""
    concepts(root / "knowledge", count)
    (root / "knowledge/.git").rename(root / ".git")
    subprocess.run(["okf", "init", "--no-hooks"], cwd=root, check=True, capture_output=True)
    commit_all(root)


def hub(root: Path, count: int) -> None:
    """Projects of 200 concepts, in a hub that is kept in `root/home`. `root` is a repository for the floor's sake."""
    for number in range(max(count // 200, 1)):
        concepts(root / f"project-{number}", 200, seed=number)
        write(root, f"project-{number}/okf.toml", 'bundle = "."\n')
        subprocess.run(
            ["okf", "hub", "add", f"project-{number}"],
            cwd=root,
            env={**os.environ, "OKF_HOME": "home"},
            check=True,
            capture_output=True,
        )
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, check=True)
