"""The commands that each contract rule prints lead to a passing state when they are pasted into a shell.

The repository, the project and the bundle each have a space and a quote in their name, and the shell is elsewhere.
"""

import re
from typing import NamedTuple

import pytest
from fake_secrets import TOKEN
from support import commands_in, new_repository

from okf.check import registry

BUNDLE = "team's notes"
PUBLISH = "record=$(okf publish -m Work --set goals:sso=OIDC)"
COMMIT = "git add -A; git commit -qm Work --no-verify"
PUBLISHED = f"{PUBLISH}; {COMMIT}"
ON_MAIN = f"git switch -q main; {PUBLISHED}; git switch -q work; git merge -q main"
SNAPSHOT = 'snapshot=$(ls "$B"/updates/general/snapshots/*)'
JOURNAL = 'journal=$(ls "$B"/journals/general/*)'
COMMITTED_VIEWS = f'sed -i.old \'s/"local"/"committed"/\' okf.toml; rm okf.toml.old; okf init --no-hooks; {PUBLISHED}'
EDIT = """sed 's/^priorities: .*/priorities: [Ship]/' "$B/clineflow_goals.yml" >t; mv t "$B/clineflow_goals.yml\""""
ALLOW_MOVE = f"""cp okf.toml ../saved; printf '[rules]\\nrecord-immutable = "off"\\n' >>okf.toml; git commit -qam Allow
git mv "$B" "new $B"; sed 's/"team/"new team/' ../saved >okf.toml; rm ../saved; okf publish -m Moved; {COMMIT}"""
LEGACY = (
    f'git switch -q main; mkdir -p docs/journals; echo Old >"docs/journals/it\'s old.md"; {COMMIT}; git switch -qC work'
)
# The advice keeps the newer version, and two records from the same second are ordered by their random ids.
RIVAL = f"git switch -q main; okf publish -m Rival --set goals:sso=SAML; {COMMIT}; git switch -q work; sleep 1"
OLD_LEDGER = """printf 'version: 1\\nactive_goals: [Ship sign-on]\\n' >"$B/clineflow_goals.yml"
git add -f "$B/clineflow_goals.yml\""""
STAGED, BASE = ("--staged",), ("--base", "main")


def replace_in(name, pattern):
    return f'sed \'{pattern}\' "${name}" >t; mv t "${name}"'


class Story(NamedTuple):
    rule: str
    script: str
    mode: tuple[str, ...] = STAGED
    # Which of the printed commands to run, where the advice offers a choice. None runs them all.
    chosen: tuple[int, ...] | None = None
    goal: str | None = "OIDC"


STORIES = {
    "no record": Story("update-required", "mkdir docs; echo A >docs/a.md; git add -A", goal=None),
    "a later note": Story("journal-unpublished", f"{PUBLISHED}; okf journal note More; {COMMIT}", BASE),
    "a new journal": Story("journal-unpublished", "okf journal new login; git add -A", goal=None),
    "a deleted journal": Story("journal-missing", f'{PUBLISHED}; {JOURNAL}; git rm -q "$journal"'),
    "an unstaged journal": Story("journal-missing", f'{PUBLISH}; {JOURNAL}; git rm -q --cached "$journal"'),
    "an unstaged snapshot": Story(
        "snapshot-mismatch", f'{PUBLISH}; {SNAPSHOT}; git rm -q --cached "$snapshot"', chosen=(0,)
    ),
    "a lost snapshot": Story("snapshot-mismatch", f'{PUBLISH}; {SNAPSHOT}; git rm -qf "$snapshot"', chosen=(1,)),
    "a formatted snapshot": Story(
        "snapshot-mismatch", f'{PUBLISH}; {SNAPSHOT}; echo >>"$snapshot"; git add -A', chosen=(0,)
    ),
    "an accepted snapshot": Story(
        "snapshot-mismatch", f'{PUBLISH}; {SNAPSHOT}; echo >>"$snapshot"; git add -A', chosen=(2,)
    ),
    "an edited record": Story("record-immutable", f"{ON_MAIN}; {replace_in('record', 's/OIDC/SAML/')}; {COMMIT}", BASE),
    "a deleted record": Story("record-immutable", f'{ON_MAIN}; git rm -q "$record"; {COMMIT}', BASE, chosen=(2,)),
    "a revert": Story("record-immutable", f"{ON_MAIN}; git revert --no-edit HEAD", BASE, chosen=(0, 1), goal=None),
    "a revert of a revert": Story(
        "record-immutable",
        f'{PUBLISHED}; okf record retract "$record"; {COMMIT}; git revert --no-commit HEAD',
        chosen=(0, 1),
    ),
    "a broken record": Story("record-invalid", f'{PUBLISHED}; echo "{{" >"$record"; git add -A', chosen=(0,)),
    "a record that came broken": Story(
        "record-invalid", f'echo "{{" >"$B/updates/setup/-it\'s.yml"; {COMMIT}', BASE, chosen=(1,), goal=None
    ),
    "a fast clock": Story("record-future", f"OKF_NOW=2999-01-01T00:00:00Z; export OKF_NOW; {PUBLISH}", chosen=(0,)),
    "a fast clock, committed": Story(
        "record-future", f"OKF_NOW=2999-01-01T00:00:00Z; export OKF_NOW; {PUBLISHED}", BASE, chosen=(1,), goal=None
    ),
    "another time": Story(
        "timestamp-mismatch",
        f"""{PUBLISH}; {replace_in("record", 's/"at": "20../"at": "2001/')}; git add -A""",
        chosen=(0,),
    ),
    "a legacy journal": Story("legacy-journal-changed", f"{LEGACY}; git rm -qr docs/journals", goal=None),
    "a conflict": Story("item-conflict", f"{RIVAL}; {PUBLISHED}; git merge -q --no-commit main"),
    "a coming conflict": Story("item-conflict", f"{RIVAL}; {PUBLISHED}", BASE),
    "a missing view": Story("view-stale", f'{COMMITTED_VIEWS}; git rm -q "$B/log.md"'),
    "an edited log": Story("view-stale", f'{COMMITTED_VIEWS}; echo More >>"$B/log.md"; git add -A'),
    "a committed ledger's edit": Story("view-stale", f"{COMMITTED_VIEWS}; {EDIT}; git add -A", chosen=(0,)),
    "a discarded edit": Story("view-stale", f"{COMMITTED_VIEWS}; {EDIT}; git add -A", chosen=(1, 2)),
    "a local ledger's edit": Story("view-edited", f"{PUBLISH}; {EDIT}", chosen=(0,)),
    "a leak": Story("secret-found", f"{PUBLISH}; {replace_in('record', f's/Work/{TOKEN}/')}; git add -A"),
    "an old ledger": Story("ledger-unsynchronized", OLD_LEDGER, goal="Ship sign-on"),
    "a moved base": Story("bundle-moved", f"{PUBLISHED}; git switch -q main; {ALLOW_MOVE}; git switch -q work", BASE),
    "a stranded record": Story(
        "bundle-moved", f"{PUBLISHED}; git switch -q main; {ALLOW_MOVE}; git switch -q work; git rebase -q main", BASE
    ),
}
# These ask for an edit or a review, which no command can do.
BY_HAND = {"journal-invalid", "record-redacted", "secret-unchecked"}


def test_every_contract_rule_has_a_story():
    rules = {rule.name for rule in registry.load_rules().values() if rule.is_contract}
    assert rules - BY_HAND == {story.rule for story in STORIES.values()}


@pytest.mark.parametrize("story", STORIES.values(), ids=list(STORIES))
def test_the_printed_commands_lead_to_a_pass(tmp_path, story):
    top = new_repository(tmp_path / "Ann's repository")
    project = top.below("Bob's project")
    project.okf("init", "--no-hooks", "--bundle", BUNDLE)
    top.commit()
    top.branch("work")
    project.shell(story.script, env={"B": BUNDLE})

    printed = top.okf("validate", *story.mode, "--strict", status=1).said
    advice = re.search(rf" {story.rule}: .*\n +(.*)", printed)
    assert advice, printed
    commands = commands_in(advice[1])
    assert commands, printed
    for number in story.chosen or range(len(commands)):
        top.shell(commands[number])

    if story.mode == BASE:
        top.git("commit", "-q", "--allow-empty", "-m", "Follow the advice")
    assert top.rules(*story.mode) <= {"record-redacted"}
    shown = project.okf("show", "goals", "--format", "json").json["active_goals"]
    assert [entry["statement"] for entry in shown] == ([story.goal] if story.goal else [])


def test_the_advice_for_a_sparse_checkout_works_from_any_folder(repository):
    repository.write("src/a.py", "")
    repository.okf("init", "--no-hooks", "--bundle", BUNDLE)
    repository.commit()
    repository.git("sparse-checkout", "set", "src")
    below = repository.below("src")
    [command] = commands_in(below.okf("sync", status=2).err)
    below.shell(command)
    assert below.errors() == set()
