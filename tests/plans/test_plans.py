"""`okf plan`."""

import json
import re

import pytest
from support import commands_in, concept

TABLE = "| Key | Value |\n|---|---|\n| timeout | 30 |\n| retries | 5 |\n"


@pytest.fixture
def bundle(project):
    project.write(
        "knowledge/a.md", ("\ufeff" + concept(body=f"First line.\nSee [b](b.md).\n\n{TABLE}")).replace("\n", "\r\n")
    )
    project.write("knowledge/b.md", concept(body="Same.\nMiddle.\nSame.").rstrip("\n"))
    project.write("knowledge/c.md", concept(body="Port 8080 is obsolete."))
    project.publish()
    project.commit()
    return project


def item(verb, path, **fields):
    return {"verb": verb, "path": path, "reason": f"Because of {verb}", **fields}


def propose(folder, *items, options=(), status=0):
    return folder.okf(
        "plan", "new", "--from", "-", *options, stdin=json.dumps({"items": items}).encode(), status=status
    )


ITEMS = (
    item("write", "knowledge/new/d.md", text=concept(body="```\n<b>[b](../b.md)</b>\n```\n[b](../b.md)")),
    item("add", "a.md", after="| retries | 5 |", text="| workers | 2 |"),
    item("change", "a.md", old="First line.", new="Opening line.\nAnother."),
    item("move", "b.md", to="sub/"),
    item("remove", "a.md", old="| timeout | 30 |"),
    item("remove", "c.md"),
    item("add", "b.md", text="At the end."),
    item("change", "b.md", old="Same.", line=7, new="Other."),
)


def test_a_plan_is_written_out_and_applied(bundle):
    before = bundle.files()
    counts, path = propose(bundle, *ITEMS).out.splitlines()
    assert counts == "8 items: 1 write, 2 add, 2 change, 1 move, 2 remove"
    assert bundle.files() == before
    page = bundle.read(path)
    assert page == bundle.okf("plan", "show").out
    headings = re.findall(r"^## (\d)\. (\w+) \[(.+?)\]\((.+?)#", page, re.MULTILINE)
    assert [(int(number), verb) for number, verb, *_ in headings] == [(n, i["verb"]) for n, i in enumerate(ITEMS, 1)]
    assert headings[4][2] == "knowledge/a.md:10"
    assert ((bundle / path).parent / headings[4][3]).resolve() == bundle / "knowledge/a.md"
    assert all(
        line in page
        for entry in ITEMS
        for key in ("text", "old", "new", "reason")
        for line in entry.get(key, "").split("\n")
    )
    assert "Port 8080" in page
    bundle.okf("plan", "apply", "ok", "--dry-run")
    assert bundle.files() == before
    bundle.okf("plan", "apply", "ok")
    body = (
        "Opening line.\nAnother.\nSee [b](sub/b.md).\n\n| Key | Value |\n|---|---|\n| retries | 5 |\n| workers | 2 |\n"
    )
    assert bundle.read("knowledge/a.md") == ("\ufeff" + concept(body=body)).replace("\n", "\r\n")
    assert bundle.read("knowledge/sub/b.md") == concept(body="Same.\nMiddle.\nOther.\nAt the end.")
    assert bundle.read("knowledge/new/d.md").endswith("</b>\n```\n[b](../sub/b.md)\n")
    assert not (bundle / "knowledge/c.md").exists()
    bundle.okf("plan", "check")
    bundle.okf("plan", "apply", "ok", status=1)
    bundle.publish()
    bundle.git("add", "-A")
    assert bundle.findings("--staged") == []


@pytest.mark.parametrize(
    ("reply", "applied"),
    [
        (["no"], []),
        ([" OK "], [1, 2, 3, 4, 5, 6, 7, 8]),
        (["1,3-4"], [1, 3, 4]),
        (["not", "2-7"], [1, 8]),
        (["not 1, 2 - 7"], [8]),
    ],
)
def test_replies(bundle, reply, applied):
    propose(bundle, *ITEMS)
    answer = bundle.okf("plan", "apply", *reply, "--format", "json").json
    assert (answer["applied"], answer["rejected"]) == (applied, sorted(set(range(1, 9)) - set(applied)))
    assert bool(bundle.git("status", "--porcelain").out) == bool(applied)


def test_any_other_reply_changes_nothing(bundle):
    propose(bundle, *ITEMS)
    before = bundle.files()
    for reply in ("yes", "", "ok but not 3", "0", "9", "4-2", "1,", "1 2", "not", "not 9", "1-3-4", "٣", "okay"):
        bundle.okf("plan", "apply", reply, status=2)
    assert bundle.files() == before
    assert bundle.okf("plan", "show", "--format", "json").json["status"] == "pending"


def test_items_whose_lines_changed_are_refused_and_not_held_against(bundle):
    items = (ITEMS[2], ITEMS[4], ITEMS[5], ITEMS[0], ITEMS[7])
    propose(bundle, *items)
    bundle.edit("knowledge/a.md", "First line.", "Someone's line.\r\nAnd another.")
    bundle.append("knowledge/c.md", "New knowledge.\n")
    bundle.write("knowledge/new/d.md", "Mine.")
    bundle.edit("knowledge/b.md", "Same.", "Same.\nSame.")
    before = bundle.files()
    refusal = bundle.okf("plan", "apply", "ok", status=1)
    assert bundle.files() == before
    assert commands_in(refusal.err) == ["okf plan apply 2"]
    assert bundle.okf("plan", "apply", "2", "--format", "json").json["outdated"] == [1, 3, 4, 5]
    assert "timeout" not in bundle.read("knowledge/a.md")
    assert "Someone's line." in bundle.read("knowledge/a.md")
    assert propose(bundle, ITEMS[5]).out.startswith("1 item")


def test_a_failed_write_undoes_the_others(bundle, monkeypatch):
    from okf.util import files

    propose(bundle, *ITEMS)
    before, write = bundle.files(), files.write

    def failing(path, *arguments, **options):
        if path.parent.name == "sub":
            raise OSError(28, "No space left on device", str(path))
        write(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write", failing)
        bundle.okf("plan", "apply", "ok", status=2)
    assert bundle.files() == before
    bundle.okf("plan", "apply", "ok")


def test_rejections_are_remembered_and_a_pending_plan_is_kept(bundle):
    propose(bundle, *ITEMS[:3])
    page = bundle.okf("plan", "show").out
    propose(bundle, ITEMS[5], status=1)
    assert bundle.okf("plan", "show").out == page
    bundle.okf("plan", "discard")
    assert propose(bundle, *ITEMS[:3]).out.startswith("3 items")
    bundle.okf("plan", "apply", "1")
    again = propose(
        bundle, {**ITEMS[1], "reason": "Other words", "path": "knowledge/a.md"}, ITEMS[5], options=("--format", "json")
    ).json
    assert (again["counts"], again["rejected_before"]) == ({"remove": 1}, 1)
    assert propose(bundle, ITEMS[1], options=("--replace", "--rejected")).out.startswith("1 item")


@pytest.mark.parametrize(
    ("items", "said"),
    [
        ([item("change", "a.md", old="First", new="x")], "First line."),
        ([item("remove", "a.md", old="timeout | 30")], "| timeout | 30 |"),
        ([item("remove", "b.md", old="Same.")], "5, 7"),
        ([item("remove", "b.md", text="Same.")], "text"),
        ([item("remove", "b.md", line=5)], "line"),
        ([item("remove", "b.md", old="")], "old"),
        ([{"verb": "remove", "path": "c.md"}], "reason"),
        ([item("delete", "c.md")], "verb"),
        ([item("add", "absent.md", text="x")], "absent.md"),
        ([item("write", "../outside.md", text="x")], "outside"),
        ([item("write", "updates/x/snapshots/y.md", text="x")], "cannot edit"),
        ([item("write", "log.md", text="x")], "cannot edit"),
        ([item("change", "a.md", old="type: Note", new="type: [")], "a.md"),
        ([ITEMS[2], item("remove", "a.md", old="First line.\nSee [b](b.md).")], "items 1 and 2"),
        ([ITEMS[5], item("add", "c.md", text="x")], "items 1 and 2"),
        ([ITEMS[5], item("move", "c.md", to="e.md")], "item 2"),
        ([item("move", "a.md", to="c.md")], "exists"),
        ([{"verb": "write", "kind": "decision", "fields": {"title": "A"}, "reason": "r"}], "rationale"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_cause(bundle, items, said):
    result = propose(bundle, *items, status=None)
    assert result.status in (1, 2)
    assert said in result.err
    bundle.okf("plan", "show", status=1)


def test_numbers_are_given_when_the_plan_is_applied_and_a_full_folder_is_one_entry(bundle):
    fields = {"issue": "It fails.", "resolution": "Do not."}
    propose(
        bundle,
        *(
            {"verb": "write", "kind": "pitfall", "fields": {"title": f"T{n}", **fields}, "reason": "r"}
            for n in range(5)
        ),
        ITEMS[1],
    )
    bundle.okf("pitfall", "add", "--title", "Sooner", "--issue", "i", "--resolution", "r")
    lines = bundle.okf("plan", "apply", "not 1").out.splitlines()
    assert sorted(lines[:-1]) == ["wrote knowledge/a.md", "wrote knowledge/pitfalls/ (4 files)"]
    assert (bundle / "knowledge/pitfalls/PF-005-t4.md").exists()


def test_check_and_the_stop_hook_list_what_was_lost_since(bundle):
    made = propose(
        bundle, item("change", "c.md", old="Port 8080 is obsolete.", new="The port is obsolete."), ITEMS[4], ITEMS[3]
    )
    assert "8080" in bundle.read(made.out.splitlines()[1]).rpartition("## ")[2]
    bundle.okf("plan", "apply", "ok")
    bundle.edit("knowledge/a.md", "| retries | 5 |", "| retries | some |")
    bundle.publish()
    bundle.commit()
    losses = bundle.okf("plan", "check", "--format", "json", status=1).json["losses"]
    assert [(loss["path"], loss["line"], loss["words"]) for loss in losses] == [
        ("knowledge/a.md", 11, ["5"]),
        ("knowledge/c.md", 5, ["8080"]),
    ]
    found = bundle.findings("--base", "HEAD~")
    assert [(f["rule"], f["severity"], f["path"]) for f in found] == [
        ("fact-lost", "note", loss["path"]) for loss in losses
    ]

    def stop(session, **options):
        return bundle.okf(
            "hook", "stop", stdin=json.dumps({"session_id": session, "cwd": str(bundle.path)}).encode(), **options
        ).out

    assert "8080" in json.loads(stop("a"))["reason"]
    assert stop("a") == ""
    assert stop("b", env={"OKF_NOW": "2999-01-01T00:00:00Z"}) == ""


def test_a_damaged_plan_says_how_to_go_on(bundle):
    propose(bundle, ITEMS[0])
    bundle.write(".git/okf/state/plan/baseline.json.gz", "junk")
    bundle.okf("plan", "check", status=2)
    bundle.write(".git/okf/state/plan/plan.json", "{")
    bundle.shell(commands_in(bundle.okf("plan", "apply", "ok", status=2).err)[0])
    propose(bundle, ITEMS[0])


def test_a_memory_bank_outside_git(sample):
    bank = sample("memory-bank")
    row = next(line for line in bank.read("vcs.md").split("\n") if "hotfix/" in line and line.startswith("|"))
    propose(bank, item("remove", "vcs.md", old=row), item("move", "vcs.md", to="git/vcs.md"))
    bank.okf("plan", "apply", "ok")
    assert row not in bank.read("git/vcs.md")
    bank.okf("plan", "check")
    bank.write("architecture.md", bank.read("architecture.md").replace(" 20", ""))
    assert "architecture.md" in bank.okf("plan", "check", status=1).out


def test_a_hash_sign_does_not_cut_text_short(bundle):
    for words, content in (
        (("plan", "new"), "items:\n- verb: add\n  path: a.md\n  reason: r\n  text: Fixed in PR #42\n"),
        (("decision", "add"), "title: T\nrationale: r\ndecision: Fixed in PR #42\n"),
        (("publish",), "summary: Fixed in PR #42\n"),
    ):
        assert "comment" in bundle.okf(*words, "--from", "-", stdin=content.encode(), status=2).err
        bundle.okf(*words, "--from", "-", stdin=content.replace("Fixed in PR #42", '"PR #42" # mine').encode())


def test_an_approval_that_was_undone_hides_nothing_and_a_loss_is_not_dropped_silently(bundle):
    propose(bundle, ITEMS[4], ITEMS[5])
    bundle.okf("plan", "apply", "ok")
    bundle.git("checkout", "--", ".")
    bundle.edit("knowledge/c.md", "Port 8080 is obsolete.", "")
    assert "8080" in propose(bundle, ITEMS[0]).err
    bundle.edit("knowledge/a.md", "| timeout | 30 |", "")
    assert "30" in bundle.okf("plan", "check", status=1).out


def test_removing_one_of_two_equal_lines_is_approved_too(bundle):
    bundle.append("knowledge/c.md", "Port 8080 is obsolete.\n")
    propose(bundle, item("remove", "c.md", old="Port 8080 is obsolete.", line=6))
    bundle.okf("plan", "apply", "ok")
    bundle.okf("plan", "check")
