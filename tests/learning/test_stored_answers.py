"""What a learner stored under okf 0.1.0, whose word stems were different, still counts."""

import json

import promises
import pytest
from transcripts import DECISION, learn, plain, proposed, state

ANSWERS = ".git/okf/state/answers.json"
MEMORY = ".git/okf/state/learn/decisions/memory.json"
FROZEN = json.loads((promises.FOLDER / "project-0.1.0.json").read_text())["files"]


@pytest.mark.parametrize(
    ("kept", "proposals"),
    [([ANSWERS, MEMORY], 0), ([ANSWERS], 0), ([MEMORY], 1)],
    ids=["answered", "answered and forgotten", "never answered"],
)
def test_an_answered_lesson_is_not_proposed_again(project, kept, proposals):
    for name in kept:
        project.write(name, FROZEN[name])
    assert learn(project, plain(DECISION, day="2030-02-02"), "decisions").json["found"] == {"decisions": 1}
    assert len(proposed(project)) == proposals


def test_an_answered_gap_is_not_suggested_again(project):
    project.write(ANSWERS, json.dumps({"write bil polic retr": "rejected", "write What is it?": "rejected"}))
    for note in ("Retry policy for billing", "What is it?", "Who is on call"):
        project.okf("gap", note)
    suggestions = project.okf("reflect", "--format", "json").json["write"]
    assert [suggestion["notes"] for suggestion in suggestions] == [["Who is on call"]]


def test_an_empty_state_file_is_a_fresh_start(project):
    project.write(MEMORY, "")
    assert state(project)["observations"] == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "is damaged"), ("[]", "is damaged"), ('{"format": 1}', "is damaged"), ('{"format": 2}', "a later okf")],
)
def test_an_unusable_state_file_is_reported_and_kept(project, content, cause):
    project.write(MEMORY, content)
    assert cause in learn(project, plain(DECISION), status=2).err
    assert project.read(MEMORY) == content
