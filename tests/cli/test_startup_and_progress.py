"""What the command line loads before it starts, and shows while it works."""

import os
import subprocess
import sys

import pytest
from support import concept, needs_native


@needs_native
@pytest.mark.parametrize("command", [("validate", "--staged"), ("status",), ("sync",)])
def test_no_heavy_library_is_imported_on_the_usual_path(project, command):
    project.write("knowledge/a.md", concept("title: A", body="See [the index](index.md)."))
    project.publish()
    project.git("add", "-A")
    said = project.run(sys.executable, "-X", "importtime", "-m", "okf", *command).err
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in said.splitlines()}
    assert "okf" in imported
    assert not imported & {"git", "jsonschema", "markdown_it", "ruamel", "pathspec", "filelock"}


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal_and_nowhere_else(folder):
    for number in range(300):
        folder.write(f"{number}.md", concept())
    program = "from okf.cli import main, output; assert output._PATIENCE_SECONDS; output._PATIENCE_SECONDS = 0; main()"
    ours, theirs = os.openpty()
    subprocess.run(
        [sys.executable, "-c", program, "validate"], cwd=folder.path, stderr=theirs, stdout=subprocess.DEVNULL
    )
    assert b"Checking files: 83%" in os.read(ours, 1000)
    os.close(ours), os.close(theirs)
    assert folder.run(sys.executable, "-c", program, "validate").err == ""
