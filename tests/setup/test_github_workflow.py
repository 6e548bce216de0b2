"""The workflow that `init --ci github` writes, and the action."""

import json
import os

import pytest
from support import CHECKOUT, SCRIPTS, load_yaml

from okf.setup import github_workflow


@pytest.fixture
def pull_request(project):
    """A checkout as Actions makes it, of a branch that changes the docs and publishes nothing."""
    base = project.git("rev-parse", "HEAD").out.strip()
    project.branch("work")
    project.write("docs/a.md", "text\n")
    project.commit()
    project.switch("main")
    project.publish(summary="Main moves on")
    project.commit()
    runner = project.clone("runner")
    runner.git("checkout", "-q", "--detach")
    runner.git("merge", "--no-ff", "origin/work")
    return runner, {"base": {"ref": "main", "sha": base}, "labels": [], "user": {"login": "someone"}}


def on_event(runner, name, event, status):
    file = runner.write(".git/event.json", json.dumps(event))
    step = load_yaml((CHECKOUT / "templates/workflow.yml").read_text().replace("@@", ""))["jobs"]["knowledge"]["steps"][
        -1
    ]
    return runner.shell(
        step["run"], env={"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(file)}, status=status
    ).said


def test_a_pull_request_needs_a_record_unless_labelled_or_by_a_bot(pull_request):
    runner, request = pull_request
    assert "::error file=docs/a.md,line=1,col=1,title=update-required::" in on_event(
        runner, "pull_request", {"pull_request": request}, 1
    )
    assert "label" in on_event(
        runner, "pull_request", {"pull_request": {**request, "labels": [{"name": "knowledge-exempt"}]}}, 0
    )
    assert "dependabot" in on_event(
        runner, "pull_request", {"pull_request": {**request, "user": {"login": "dependabot[bot]"}}}, 0
    )


def test_queues_and_pushes_run_every_other_rule(pull_request):
    runner, _ = pull_request
    before = runner.git("rev-parse", "origin/main").out.strip()
    push = {"ref": "refs/heads/work", "repository": {"default_branch": "main"}}
    events = [
        ("merge_group", {"merge_group": {"base_sha": before}}),
        ("push", {**push, "before": before}),
        ("push", {**push, "before": "0" * 40}),
    ]
    for name, event in events:
        on_event(runner, name, event, 0)
    runner.git("rm", "-rq", "knowledge/updates/setup")
    runner.commit()
    for name, event in events:
        assert "record-immutable" in on_event(runner, name, event, 1)
    on_event(runner, "push", {**push, "before": "1" * 40}, 2)


@pytest.mark.skipif(os.name == "nt", reason="needs a symlink")
def test_the_actions_check_step(pull_request, folder):
    runner, request = pull_request
    action = load_yaml((CHECKOUT / "action.yml").read_text())
    step = action["runs"]["steps"][-1]
    inputs = {name: action["inputs"][value[11:-3]]["default"] for name, value in step["env"].items()}
    (folder.below("okf") / "bin").symlink_to(SCRIPTS)
    event = runner.write(".git/event.json", json.dumps({"pull_request": request}))
    env = {
        **inputs,
        "RUNNER_TEMP": str(folder.path),
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": str(event),
    }
    assert "update-required" in runner.run("bash", "-ec", step["run"], env=env, status=1).out


def test_the_workflow_is_written_once_and_holds_no_local_path(repository):
    repository.okf("init", "--ci", "github")
    content = repository.read(github_workflow.PATH)
    assert set(load_yaml(content)["on"]) == {"pull_request", "merge_group", "push"}
    assert str(CHECKOUT) not in content
    assert "file:" not in content
    repository.write(github_workflow.PATH, "mine")
    repository.okf("init", "--ci", "github")
    assert repository.read(github_workflow.PATH) == "mine"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@example.com:team/okf.git", "https://example.com/team/okf.git"),
        ("ssh://git@example.com:22/team/okf.git", "https://example.com/team/okf.git"),
        ("https://me:password@example.com/team/okf", "https://example.com/team/okf"),
        ("file:///home/me/okf", None),
        ("/home/me/okf", None),
        ("C:/okf", None),
    ],
)
def test_the_source_is_one_that_a_runner_can_fetch(url, expected):
    assert github_workflow.public_url(url) == expected
