"""`init` and `uninstall` keep every line that a user wrote, in each file that okf shares with them."""

import json
import os
import random
import tomllib

import pytest
from support import adopt, load_yaml

from okf.setup.agents import jsonc

INIT = ("init", "--no-hooks", *["--agent", "claude", "--agent", "codex", "--agent", "copilot", "--agent", "windsurf"])
FIXERS = "repos:\n- repo: hooks\n  hooks:\n  - id: trailing-whitespace\n"
IGNORE_LINES = ("/private-{}/", "# Note {}", "!/keep-{}.md", "/other-{}/updates/", "/notes-{}/log.md")
PROSE = ("- Rule {}.", "## Heading {}", "- Never edit or delete anything in `a/` or `b{}/`. When in doubt, ask.")
COMMENTS = ("# Note {}", "  # okf {}")
# For each file: what it may hold before `init`, where None is no file, and the lines that a user may add anywhere.
SHARED = {
    "knowledge/.gitignore": ((None, "", "scratch\n", "scratch\r\n", "scratch"), IGNORE_LINES),
    "knowledge/.gitattributes": ((None, "", "*.png binary\n"), ("*.x{} -diff", "# Note {}")),
    "knowledge/index.md": ((None, "# Mine\n"), ("<!-- Note {} -->",)),
    "okf.toml": ((None, "# Mine\n"), COMMENTS),
    ".prettierignore": ((None, "", "\n", "/dist\n", "\ufeff/dist\r\n"), IGNORE_LINES),
    ".pre-commit-config.yaml": ((None, FIXERS, FIXERS + "exclude: ^vendor/\n"), COMMENTS),
    "AGENTS.md": ((None, "", "\n", "# Mine\n", "# Mine\r\n\r\nBe brief.\r\n"), PROSE),
    "CLAUDE.md": ((None, "", "```\n<!-- BEGIN okf -->\n## Project knowledge\n<!-- END okf -->\n```\n"), PROSE),
    ".codex/config.toml": ((None, "", "\n", 'model = "x"\n', "mcp_servers = {}\n"), COMMENTS),
    ".mcp.json": ((None, "{}\n", '{"mcpServers": {}}\n', '{\n  "mcpServers": {\n  }\n}\n'), ("// Note {}",)),
    ".vscode/mcp.json": ((None, '{\n\t"servers": {\n\t\t"db": {}\n\t}\n}\n'), ("// Note {}", "/* Note {} */")),
    ".claude/settings.json": ((None, "{}\n", '{"hooks": {}}\n', '{"hooks": {"Stop": []}}\n'), ("// Note {}",)),
}


def start_with_files(repository, chance):
    repository.write("package.json", "{}")
    originals = {name: chance.choice(contents) for name, (contents, _) in SHARED.items()}
    for name, content in originals.items():
        if content is not None:
            repository.write(name, content)
    return originals


def add_lines(repository, chance, written):
    """Insert new lines at random places in each file, inside okf's parts and outside, and note them in `written`."""
    for name, (_, patterns) in SHARED.items():
        if not (repository / name).exists():
            continue
        lines = repository.read(name).splitlines(keepends=True)
        first = lines.index("---\n", 1) + 1 if lines[:1] == ["---\n"] else int(lines[:1] == ["\ufeff/dist\r\n"])
        for _ in range(chance.randrange(4)):
            line = chance.choice(patterns).format(chance.getrandbits(32))
            lines.insert(chance.randint(first, len(lines)), f"{line}\n")
            written.setdefault(name, set()).add(line)
        repository.write(name, "".join(lines))


def lines_among(repository, written):
    return {name: [line for line in repository.read(name).splitlines() if line in written[name]] for name in written}


@pytest.mark.parametrize("seed", range(12))
def test_no_sequence_of_init_edits_and_uninstall_loses_a_line(repository, seed):
    chance = random.Random(seed)
    originals = start_with_files(repository, chance)
    written = {
        name: set(filter(str.strip, content.splitlines()))
        for name, content in originals.items()
        if content and content.strip() and not name.endswith((".json", ".toml"))
    }
    # okf's own block has these lines too.
    written.get("CLAUDE.md", set()).difference_update(
        {"<!-- BEGIN okf -->", "<!-- END okf -->", "## Project knowledge"}
    )
    for command in (INIT, INIT, ("uninstall",), INIT, ("uninstall",)):
        before = lines_among(repository, written)
        repository.okf(*command)
        assert lines_among(repository, written) == before
        settled = repository.files()
        repository.okf(*command)
        assert repository.files() == settled
        assert all(name in settled for name, content in originals.items() if content is not None)
        for name, data in settled.items():
            if name.endswith(".json"):
                jsonc.value_at(data, ())
            elif name.endswith(".toml"):
                tomllib.loads(data.decode())
        add_lines(repository, chance, written)


@pytest.mark.parametrize("seed", range(12))
def test_uninstall_gives_back_the_bytes_outside_the_bundle(repository, seed):
    start_with_files(repository, random.Random(seed))

    def outside():
        return {name: data for name, data in repository.files().items() if not name.startswith(("knowledge/", "okf."))}

    before = outside()
    repository.okf(*INIT)
    repository.okf("uninstall")
    assert outside() == before


def test_a_block_that_lost_its_end_marker_takes_nothing_with_it(project):
    project.edit("knowledge/.gitignore", "/log.md\n", "")
    project.edit("knowledge/.gitignore", "# END okf\n", "/private/\n")
    for _ in range(2):
        project.okf("init", "--no-hooks")
    project.git("check-ignore", "knowledge/private/a")
    project.git("check-ignore", "knowledge/log.md")


def test_a_users_exception_to_an_ignore_rule_stays_in_force(repository):
    repository.write("knowledge/.gitignore", "!log.md\n")
    adopt(repository, "--no-hooks")
    assert "knowledge/log.md" in repository.git("ls-files").out.split()


def test_an_extended_exclude_pattern_outlives_uninstall(project):
    project.write(".pre-commit-config.yaml", FIXERS)
    project.okf("init", "--no-hooks")
    project.edit(".pre-commit-config.yaml", "baseline)/", "baseline)/|^vendor/")
    project.okf("uninstall")
    assert load_yaml(project.read(".pre-commit-config.yaml"))["exclude"] == "^knowledge/(updates|baseline)/|^vendor/"


def test_okfs_exclude_gives_way_to_a_later_one_of_the_users(project):
    project.write(".pre-commit-config.yaml", FIXERS)
    project.okf("init", "--no-hooks")
    project.edit(".pre-commit-config.yaml", "repos:", "exclude: ^vendor/\nrepos:")
    assert "|^knowledge/" in project.okf("init", "--no-hooks").err
    assert project.read(".pre-commit-config.yaml") == "exclude: ^vendor/\n" + FIXERS


def test_changed_lines_and_paragraphs_in_the_instructions_stay(connected):
    changed = "- Never edit or delete anything in `knowledge/updates/` or `vendor/`. When in doubt,"
    connected.edit("CLAUDE.md", "- Never edit or delete anything in `knowledge/updates/`. When in doubt,", changed)
    connected.edit("CLAUDE.md", "<!-- END okf -->\n", "First.\n\nSecond.\n<!-- END okf -->\n")
    connected.okf("uninstall")
    assert connected.read("CLAUDE.md") == f"{changed} `okf status` says what to run next.\n\nFirst.\n\nSecond.\n"


def test_a_changed_hook_stays_and_is_reported(connected):
    connected.edit(".claude/settings.json", "hook stop || true", "hook stop; make lint")
    assert ".claude/settings.json still runs okf" in connected.okf("uninstall").err
    [(event, [group])] = json.loads(connected.read(".claude/settings.json"))["hooks"].items()
    assert (event, group["hooks"][0]["command"][-9:]) == ("Stop", "make lint")


def test_a_bundle_that_stops_keeping_records_loses_okfs_ignore_rules(project):
    project.edit("knowledge/.gitignore", "/log.md\n", "/log.md\n/private/\n")
    project.append("okf.toml", "[contract]\nenabled = false\n")
    assert "still has okf's ignore rules" in project.okf("doctor", status=1).out
    project.okf("init", "--no-hooks")
    assert project.read("knowledge/.gitignore") == "/private/\n"
    assert not (project / "knowledge/.gitattributes").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs a symlink")
@pytest.mark.parametrize("symlinks", ["true", "false"])
def test_symlinks_stay_links_however_git_checks_them_out(project, symlinks):
    project.write("AGENTS.md", "# Rules\n")
    project.write(".gitignore", "dist\n")
    project.write("settings/codex.toml", "")
    links = {"CLAUDE.md": "GEMINI.md", "GEMINI.md": "AGENTS.md", ".prettierignore": ".gitignore", ".codex": "settings"}
    for name, target in links.items():
        os.symlink(target, project / name)
    project.commit()
    clone = project.clone("clone", "-c", f"core.symlinks={symlinks}")
    assert ".prettierignore is a symlink" in clone.okf("init", "--no-hooks", "--agent", "claude").err
    assert ".codex is a symlink" in clone.okf("init", "--no-hooks", "--agent", "codex", status=1).err
    assert clone.git("diff", "--name-only").out.split() == ["AGENTS.md"]
    assert "okf context" in clone.read("AGENTS.md")
    clone.okf("uninstall")
    assert clone.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("source", ["okf-ledger", "okf_ledger[mcp]==0.1.0", "okf", "${{ vars.OKF_SOURCE }}"])
def test_agents_are_not_told_to_install_a_bare_name(project, source):
    assert "not on PyPI" in project.okf("init", "--no-hooks", "--agent", "codex", "--source", source).err
    assert "pipx" not in project.read("AGENTS.md")
    project.okf("uninstall")
    assert not (project / "AGENTS.md").exists()


@pytest.mark.parametrize("name", ["'okf-ledger[mcp]'", "'okf-ledger[mcp]==0.1.0'"])
def test_an_older_block_that_installs_by_name_is_corrected(project, name):
    options = ("init", "--no-hooks", "--source", "git+https://example.com/okf@v1")
    project.okf(*options, "--agent", "cline")
    right = project.read(".clinerules/okf.md")
    project.edit(".clinerules/okf.md", "'okf-ledger[mcp] @ git+https://example.com/okf@v1'", name)
    assert "from PyPI" in project.okf("doctor", status=1).out
    project.okf(*options)
    assert project.read(".clinerules/okf.md") == right


def test_preks_settings_are_kept_from_published_files_too(project):
    hooks = '[[repos]]\nrepo = "builtin"\nhooks = [{ id = "trailing-whitespace" }]\n'
    project.write("prek.toml", hooks)
    project.write(".pre-commit-config.yml", FIXERS)
    line = project.okf("init", "--no-hooks").err.partition("first line: ")[2].partition("\n")[0]
    assert tomllib.loads(line) == {"exclude": "^knowledge/(updates|baseline)/"}
    assert load_yaml(project.read(".pre-commit-config.yml"))["exclude"] == "^knowledge/(updates|baseline)/"
    for exclude in (line, 'exclude = { glob = ["knowledge/updates/**"] }'):
        project.write("prek.toml", f"{exclude}\n{hooks}")
        assert "fixer" not in project.okf("init", "--no-hooks").err
    project.okf("uninstall")
    assert project.read(".pre-commit-config.yml") == FIXERS
