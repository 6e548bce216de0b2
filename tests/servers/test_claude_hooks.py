"""The hooks that `init --agent claude` sets up, driven by inputs in the form that Claude Code documents."""

import json
import os
import subprocess

import pytest
from support import concept


def hook_input(folder, event, **fields):
    common = {
        "session_id": "s1",
        "transcript_path": "/nowhere/s1.jsonl",
        "cwd": str(folder.path),
        "permission_mode": "default",
    }
    return json.dumps({**common, "hook_event_name": event, **fields}).encode()


def fire(folder, event, data=None, env=None, **fields):
    """Runs the command that init wrote, as the agent would."""
    command = json.loads(folder.read(".claude/settings.json"))["hooks"][event][-1]["hooks"][0]["command"]
    data = hook_input(folder, event, **fields) if data is None else data
    done = subprocess.run(
        ["sh", "-c", command], cwd=folder.path, input=data, capture_output=True, env={**os.environ, **(env or {})}
    )
    assert done.returncode == 0
    return json.loads(done.stdout) if done.stdout else None


def test_a_session_starts_with_the_briefing(connected):
    connected.publish("--next", "Add logout")
    connected.write("knowledge/long.md", concept("x-okf-load: always", body="😀 word " * 3000))
    connected.append("okf.toml", "[context]\nbudget = 90000\nalways_budget = 90000\n")
    answer = fire(connected, "SessionStart", source="startup")["hookSpecificOutput"]
    assert answer["hookEventName"] == "SessionStart"
    assert "Add logout" in answer["additionalContext"]
    assert "long.md" in answer["additionalContext"]
    assert len(answer["additionalContext"].encode("utf-16-le")) <= 20_000


def test_reads_of_knowledge_are_logged(connected):
    connected.write("knowledge/a.md", concept())
    for path in (
        connected / "knowledge/a.md",
        "knowledge/a.md",
        connected / "CLAUDE.md",
        "/elsewhere/b.md",
        "knowledge/log.md",
    ):
        assert fire(connected, "PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}) is None
    assert [(event["session"], event["subject"]) for event in connected.usage()] == [("s1", "knowledge/a.md")] * 2


def test_one_reminder_at_stop(connected):
    assert fire(connected, "Stop", stop_hook_active=False) is None
    connected.okf("journal", "note", "Found something")
    assert fire(connected, "Stop", stop_hook_active=True) is None
    answer = fire(connected, "Stop", stop_hook_active=False)
    assert answer["decision"] == "block"
    assert "okf publish" in answer["reason"]
    assert fire(connected, "Stop", stop_hook_active=False) is None
    assert fire(connected, "Stop", session_id="s2")
    connected.publish()
    assert fire(connected, "Stop", session_id="s3") is None


@pytest.mark.parametrize(
    ("event", "name", "fields"),
    [
        ("PostToolUse", "post-tool-use", {"tool_name": "Read", "tool_input": {"path": "a.md"}}),
        ("Stop", "stop", {"session_id": None}),
    ],
)
def test_doctor_tells_of_a_renamed_field_until_the_hook_works_again(connected, event, name, fields):
    connected.okf("doctor")
    assert connected.okf("hook", name, stdin=hook_input(connected, event, **fields)).said == ""
    assert name in connected.okf("doctor", status=1).out
    fire(connected, event, tool_name="Read", tool_input={"file_path": "a.md"})
    connected.okf("doctor")


def test_no_failure_reaches_the_agent(connected, folder):
    for data in (b"", b"\xff{", b"[]"):
        assert connected.okf("hook", "stop", "--later-flag", stdin=data).said == ""
    assert folder.okf("hook", "session-start", stdin=hook_input(folder, "SessionStart")).said == ""
    connected.append("okf.toml", "broken = [")
    assert fire(connected, "SessionStart") is None
    assert "session-start hook failed" in connected.okf("doctor", status=1).out
    connected.git("config", "okf.command", "/gone/okf")
    assert fire(connected, "SessionStart") is None
