"""Real repositories, and okf run in them."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from okf import cli
from okf.cli import runner
from okf.util import native

CHECKOUT = Path(__file__).resolve().parent.parent
SCRIPTS = Path(sysconfig.get_path("scripts"))
needs_native = pytest.mark.skipif(native.module("pyromark") is None, reason="the native readers are not installed")
LEDGERS = ("goals", "specification", "verification", "last_session", "timeline")


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def said(self):
        return self.out + self.err


def load_yaml(text):
    return YAML(typ="safe", pure=True).load(text)


def concept(*fields, body=""):
    return "\n".join(["---", "type: Note", *fields, "---", "", body, ""])


def call(command, folder, arguments, env=None, stdin=b""):
    """Runs a command line in this process, which is what keeps the suite quick. Hooks run the real program."""
    out, err = io.StringIO(), io.StringIO()
    before, environment, real_stdin = Path.cwd(), dict(os.environ), sys.stdin
    os.chdir(folder)
    os.environ.update(env or {})
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin))
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            command([str(argument) for argument in arguments])
    except SystemExit as stop:
        return Result(stop.code, out.getvalue(), err.getvalue())
    finally:
        os.chdir(before)
        os.environ.clear()
        os.environ.update(environment)
        sys.stdin = real_stdin
    raise AssertionError("the command line did not exit")


def expect(result, status):
    assert status is None or result.status == status, f"exit status {result.status}\n{result.said}"
    return result


@dataclass(frozen=True)
class Folder:
    path: Path

    def __truediv__(self, name):
        return self.path / name

    def below(self, name):
        (self.path / name).mkdir(parents=True, exist_ok=True)
        return Folder(self.path / name)

    def okf(self, *arguments, status=0, env=None, stdin=b""):
        return expect(call(lambda words: runner.run(cli.okf, "okf", words), self.path, arguments, env, stdin), status)

    def run(self, *command, status=0, env=None):
        words = [str(word) for word in command]
        done = subprocess.run(words, cwd=self.path, env={**os.environ, **(env or {})}, capture_output=True)
        texts = (stream.decode(errors="replace").replace("\r\n", "\n") for stream in (done.stdout, done.stderr))
        return expect(Result(done.returncode, *texts), status)

    def shell(self, script, **options):
        return self.run("sh", "-ec", script, **options)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options)

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def edit(self, name, old, new):
        content = self.read(name)
        assert old in content, content
        self.write(name, content.replace(old, new, 1))

    def append(self, name, text):
        self.write(name, self.read(name) + text)

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").out.strip()

    def branch(self, name, start="HEAD"):
        self.git("switch", "-q", "-c", name, start)

    def switch(self, name):
        self.git("switch", "-q", name)

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), self.path.parent / name)
        clone = Folder(self.path.parent / name)
        clone.git("config", "user.email", f"{name}@example.com")
        return clone

    def publish(self, *arguments, summary="Update", **options):
        """Returns the record's path."""
        return self.okf("publish", "-m", summary, *arguments, **options).out.strip()

    def record(self, path):
        return json.loads(self.read(path))

    def ledger(self, name):
        return load_yaml(self.read(f"knowledge/clineflow_{name}.yml"))

    def statements(self, ledger, section):
        return {entry["id"]: entry["statement"] for entry in self.ledger(ledger)[section]}

    def search(self, *arguments, **options):
        """The hits' paths, or for items and records their ids."""
        results = self.okf("search", *arguments, "--format", "json", **options).json["results"]
        return [result["id"] if result["kind"] in ("item", "record") else result["path"] for result in results]

    def briefing(self, *arguments, **options):
        return self.okf("context", *arguments, "--format", "json", **options).json

    def usage(self, log="reads"):
        file = self.path / f".git/okf/state/usage/{log}.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def report(self, *arguments, **options):
        result = self.okf("validate", *arguments, "--format", "json", status=None, **options)
        assert result.status in (0, 1), result.said
        assert result.json["ok"] == (result.status == 0)
        return result.json

    def findings(self, *arguments, **options):
        return self.report(*arguments, **options)["findings"]

    def rules(self, *arguments, severity=None, **options):
        found = self.findings(*arguments, **options)
        return {finding["rule"] for finding in found if severity in (None, finding["severity"])}

    def errors(self, *arguments, **options):
        return self.rules(*arguments, severity="error", **options)

    def files(self, below=""):
        """Every file outside .git, with its bytes."""
        found = (file for file in (self.path / below).rglob("*") if file.is_file())
        named = {file.relative_to(self.path).as_posix(): file for file in found}
        return {name: file.read_bytes() for name, file in named.items() if ".git" not in name.split("/")}

    def views(self):
        pattern = re.compile(r"knowledge/(clineflow_\w+\.yml|log\.md|journals/index\.md|topics/.*)")
        return {name: data for name, data in self.files("knowledge").items() if pattern.fullmatch(name)}


def new_repository(path, *options):
    path.mkdir(parents=True, exist_ok=True)
    folder = Folder(path.resolve())
    folder.git("init", "-q", *options)
    return folder


def adopt(folder, *options):
    folder.okf("init", *options)
    folder.commit("Add knowledge bundle")
    return folder


def commands_in(hint):
    return re.findall(r"`((?:okf|git) [^`]+)`", hint)


def write_schema_1(folder, at="2025-03-04T10:00:00Z"):
    """A small bundle in ClineFlow's earlier layout, with everything in step."""
    refs = "journal_refs:\n  - journals/login.md\n"
    bodies = {
        "goals": "active_goals:\n  - Ship sign-on\npriorities: []\n",
        "specification": "confirmed:\n  - Tokens: one hour\nrisks: [The directory is slow]\n",
        "verification": "acceptance_criteria:\n  - 1.10\n",
        "last_session": "latest_change: Chose OIDC\ngoals_summary: [Sign-on is near]\n"
        "next_recommended_step: Add logout\n",
        "timeline": f"events:\n  - at: {at}\n    actor: agent\n    summary: Planned it\n"
        "    refs: [journals/login.md]\n",
    }
    for name, body in bodies.items():
        folder.write(f"knowledge/clineflow_{name}.yml", f"version: 1\nupdated_at: {at}\n{body}{refs}")
    folder.write("knowledge/index.md", '---\nokf_version: "0.2"\n---\n\n* [Journals](journals/)\n')
    folder.write("knowledge/log.md", f"# Log\n\n## {at[:10]}\n\n* **Update**: Wrote the\n  login journal.\n")
    folder.write("knowledge/journals/index.md", "# Journals\n\n* [Login](login.md)\n")
    folder.write(
        "knowledge/journals/login.md",
        f"---\ntype: Engineering Journal\ntitle: Login\ngenerated:\n  by: a/1\n  at: {at}\n---\n",
    )
