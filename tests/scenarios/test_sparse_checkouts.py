"""In a sparse checkout without the bundle, no command reports that the project knows nothing."""

import pytest
from support import adopt, commands_in, new_repository


@pytest.fixture
def sparse(tmp_path):
    origin = new_repository(tmp_path / "origin")
    origin.write("src/app.py", "")
    adopt(origin, "--no-hooks")
    origin.publish("--set", "constraints:region=Customer data stays in Europe")
    origin.commit()
    clone = origin.clone("sparse", "--sparse")
    clone.git("sparse-checkout", "set", "src")
    return clone


def test_each_command_says_what_is_missing(sparse):
    commands = ["context", "search data", "why src/app.py", "log", "show goals", "decision list", "feature list"]
    for command in [*commands, "journal list", "dashboard", "index", "reflect"]:
        assert "sparse checkout" in sparse.okf(*command.split(), status=2).err, command
    assert not (sparse / "knowledge").exists()


def test_the_advice_brings_the_knowledge(sparse):
    [advice] = commands_in(sparse.okf("context", status=2).err)
    sparse.shell(advice)
    assert "stays in Europe" in sparse.okf("context").out


def test_a_commit_is_still_checked(sparse):
    sparse.write("src/app.py", "x = 1\n")
    sparse.git("add", "src")
    assert sparse.findings("--staged") == []
