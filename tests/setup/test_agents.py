"""`init --agent`, and the hooks that it sets up, driven by inputs in the form that Claude Code documents."""

import json
import os
import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import concept

from okf.setup.agents import jsonc
from okf.setup.agents.connect import AGENTS

EVERY_AGENT = [word for name in AGENTS for word in ("--agent", name)]
OWN_FILES = {
    "CLAUDE.md": "\ufeff# Mine\r\n\r\nBe brief.\r\n",
    "AGENTS.md": "<!-- BEGIN CLINEFLOW OKF RULES -->\nOld rules.\n<!-- END CLINEFLOW OKF RULES -->\n",
    ".clinerules": "One file.\n",
    ".mcp.json": '{"mcpServers": {"db": {"command": "db", "args": ["mcp"]}}}',
    ".vscode/mcp.json": '{\n\t// Ours\n\t"servers": {\n\t\t"db": { "url": "http://x/*" }, // last\n\t},\n}\n',
    ".gemini/settings.json": '{\r\n    "theme": "dünn"\r\n}\r\n',
    ".codex/config.toml": '# Mine\n[mcp_servers.db]\ncommand = "okf"\nargs = ["mcp"]\n',
    ".claude/settings.json": '{\n  "hooks": {\n    "Stop": [{"hooks": [{"type": "command", "command": "make"}]}]\n  },\n  "n": 1.10\n}\n',
}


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


@pytest.fixture
def connected(hooked):
    hooked.okf("init", "--agent", "claude")
    hooked.commit()
    return hooked


@pytest.mark.parametrize("name", AGENTS)
def test_each_agent_is_connected_and_disconnected(project, name):
    before, agent = project.files(), AGENTS[name]
    project.okf("init", "--agent", name, "--dry-run")
    assert project.files() == before
    result = project.okf("init", "--no-hooks", "--agent", name, "--source", "git+https://example.com/okf@v1")
    block = project.read(agent.instructions)
    assert "okf context" in block and "git+https://example.com/okf@v1" in block
    if agent.servers.endswith(".toml"):
        assert tomllib.loads(project.read(agent.servers))["mcp_servers"]["okf"] == {"command": "okf", "args": ["mcp"]}
    elif agent.servers:
        assert json.loads(project.read(agent.servers))[agent.table]["okf"]["args"][0] == "mcp"
    else:
        assert '"mcp"' in result.err
    assert not any(str(project.path.parent).encode() in data for data in project.files().values())
    project.git("add", "-A")
    assert project.findings("--staged") == []
    project.okf("uninstall")
    assert project.files() == before


def test_the_users_own_text_and_settings_survive(project):
    for name, content in OWN_FILES.items():
        project.write(name, content)
    before = project.files()
    project.okf("init", *EVERY_AGENT)
    installed = project.files()
    assert all(installed[name] != before[name] for name in OWN_FILES)
    assert installed["CLAUDE.md"].count(b"\n") == installed["CLAUDE.md"].count(b"\r\n")
    assert set(jsonc.value_at(installed[".vscode/mcp.json"], ["servers"])) == {"db", "okf"}
    assert len(json.loads(installed[".claude/settings.json"])["hooks"]["Stop"]) == 2
    project.okf("init", *EVERY_AGENT, "--source", "another")
    assert project.files() == installed
    project.okf("uninstall")
    assert project.files() == before


def test_what_the_user_adds_to_okfs_parts_stays(connected):
    connected.edit("CLAUDE.md", "- Start each", "- My own rule.\n- Start each")
    connected.edit(".mcp.json", '"command"', '"env": {"A": "1"}, "command"')
    settings = json.loads(connected.read(".claude/settings.json"))
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "make"})
    connected.write(".claude/settings.json", json.dumps(settings))
    servers = connected.read(".mcp.json")
    connected.okf("init", "--agent", "claude")
    connected.okf("uninstall")
    assert connected.read("CLAUDE.md").strip() == "- My own rule." and connected.read(".mcp.json") == servers
    assert json.loads(connected.read(".claude/settings.json")) == {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make"}]}]}
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".mcp.json", '{"mcpServers": '),
        (".mcp.json", '{"mcpServers": []}'),
        (".claude/settings.json", "[]"),
        (".codex/config.toml", "mcp_servers = { db = 1 }\n"),
        ("CLAUDE.md", "<!-- BEGIN okf -->\nMine.\n"),
        ("AGENTS.md", "Mine.".encode("utf-16")),
    ],
)
def test_a_file_that_cannot_be_edited_stops_everything(project, name, content):
    project.write(name, content)
    before = project.files()
    assert name in project.okf("init", *EVERY_AGENT, status=1).err
    project.okf("uninstall")
    assert project.files() == before


def test_symlinked_instructions(project, tmp_path):
    project.write("AGENTS.md", "Mine.\n")
    os.symlink("AGENTS.md", project / "CLAUDE.md")
    project.okf("init", "--agent", "claude", "--agent", "codex")
    assert (project / "CLAUDE.md").is_symlink() and project.read("AGENTS.md").count("BEGIN okf") == 1
    project.okf("uninstall")
    assert project.read("CLAUDE.md") == "Mine.\n"
    os.symlink(tmp_path / "outside.md", project / "GEMINI.md")
    project.okf("init", "--agent", "gemini", status=1)
    assert not (tmp_path / "outside.md").exists()


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,]}é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from("abc"), VALUES, min_size=1), st.booleans(), st.sampled_from([None, 2, "\t"]))
def test_adding_to_json_and_removing_gives_the_same_bytes(value, is_nested, indent):
    data = json.dumps({"servers": value, "z": 1} if is_nested else value, indent=indent).encode()
    added = jsonc.add_value(data, ["servers"], {"okf": [1]})
    assert json.loads(added)["servers"] == {**(value if is_nested else {}), "okf": [1]}
    assert jsonc.remove_value(added, ["servers", "okf"]) == data


def test_a_session_starts_with_the_briefing(connected):
    connected.publish("--next", "Add logout")
    connected.write("knowledge/long.md", concept("x-okf-load: always", body="😀 word " * 3000))
    connected.append("okf.toml", "[context]\nbudget = 90000\nalways_budget = 90000\n")
    answer = fire(connected, "SessionStart", source="startup")["hookSpecificOutput"]
    assert answer["hookEventName"] == "SessionStart" and "Add logout" in answer["additionalContext"]
    assert "long.md" in answer["additionalContext"] and len(answer["additionalContext"].encode("utf-16-le")) <= 20_000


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
    assert answer["decision"] == "block" and "okf publish" in answer["reason"]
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
