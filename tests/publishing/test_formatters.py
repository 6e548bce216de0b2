"""A formatter that rewrites published files traps nobody."""

import shutil

import pytest
from support import adopt, commands_in


def trim_and_restage(project):
    for name in project.git("diff", "--cached", "--name-only").out.split():
        project.write(name, project.read(name).replace("  \n", "\n"))
    project.git("add", "-u")


@pytest.mark.parametrize("way", [0, -1])
def test_either_way_out_of_a_formatters_rewrite_keeps_the_update(project, way):
    project.append(project.okf("journal", "new", "x").out.strip(), "Trailing spaces  \n")
    project.publish("--set", "goals:a=A")
    trim_and_restage(project)
    [fix] = [finding["fix"] for finding in project.findings("--staged") if finding["rule"] == "snapshot-mismatch"]
    project.shell(commands_in(fix)[way])
    if way == 0:
        project.publish(summary="The journal as it was formatted")
    else:
        trim_and_restage(project)
    assert project.findings("--staged") == []
    assert project.statements("goals", "active_goals") == {"a": "A"}


def test_init_and_doctor_see_to_the_excludes(hooked):
    hooked.okf("doctor")
    hooked.write("package.json", "{}")
    hooked.write(".prettierignore", "dist")
    config = "repos:\n- repo: hooks\n  hooks:\n  - id: trailing-whitespace\n"
    hooked.write(".pre-commit-config.yaml", config)
    assert ".prettierignore, .pre-commit-config.yaml" in hooked.okf("doctor", status=1).out
    hooked.okf("init")
    hooked.okf("doctor")
    hooked.okf("uninstall")
    assert (hooked.read(".prettierignore"), hooked.read(".pre-commit-config.yaml")) == ("dist\n", config)
    hooked.append(".pre-commit-config.yaml", "exclude: ^vendor/\n")
    assert "|^knowledge/" in hooked.okf("init").err


@pytest.mark.skipif(not shutil.which("prettier"), reason="Prettier is not on the path")
def test_with_the_real_prettier(repository):
    repository.write(".prettierrc", '{"singleQuote": true}\n')
    project = adopt(repository.below("services/api"), "--no-hooks", "--views", "committed")
    project.append(project.okf("journal", "new", "x").out.strip(), "* a\n*   b  \n\n\n")
    project.publish("--set", "goals:a=A")
    repository.run(shutil.which("prettier"), "--write", ".")
    repository.git("add", "-A")
    assert repository.findings("--staged") == []
    (repository / ".prettierignore").unlink()
    repository.run(shutil.which("prettier"), "--write", ".")
    repository.git("add", "-A")
    assert repository.errors("--staged") >= {"snapshot-mismatch", "record-immutable"}
    project.shell("okf init --no-hooks && okf record restore && okf sync --discard && okf publish -m Formatted")
    repository.run(shutil.which("prettier"), "--write", ".")
    repository.git("add", "-A")
    assert repository.errors("--staged") == {"journal-unpublished"}
    project.publish("--journal", "setup")
    assert repository.findings("--staged") == []
