"""An agent that reads a transcript for okf has none of the user's MCP tools. A script stands in for each agent."""

import pytest

from okf.learning.llm_backends import BackendError, select_backend
from okf.learning.settings import Settings


def arguments_for(backend, folder):
    script = folder.write("stand-in", f"#!/bin/sh\ncat >/dev/null\nprintf '%s\\n' \"$@\" > '{folder.path}/arguments'\n")
    script.chmod(0o755)
    settings = Settings(batch=1, backend=backend, command=str(script))
    with pytest.raises(BackendError, match="not JSON"):
        select_backend(settings)(settings, "A prompt", {})
    return folder.read("arguments").split("\n")


def test_claude_loads_no_mcp_server(folder):
    arguments = arguments_for("claude", folder)
    assert "--strict-mcp-config" in arguments
    assert "--mcp-config" not in arguments


def test_codex_has_each_mcp_server_switched_off(folder, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(folder.path))
    folder.write("config.toml", '[mcp_servers.mail]\ncommand = "a"\n[mcp_servers.files]\ncommand = "b"\n')
    overrides = [word for word in arguments_for("codex", folder) if word.startswith("mcp_servers")]
    assert overrides == ["mcp_servers.files.enabled=false", "mcp_servers.mail.enabled=false"]
