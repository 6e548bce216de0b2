"""No Git process outlives the command that started it."""

import os
import shutil
import sys

import pytest

# A Git that notes its process id, and for one query never answers.
WRAPPER = """#!/bin/sh
echo $$ >> "{log}"
case "$*" in *--ignored*) exec sleep 30 ;; esac
exec "{git}" "$@"
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script on the path")
def test_a_query_whose_answer_is_never_needed_is_ended(project, folder):
    log = folder / "started"
    folder.write("git", WRAPPER.format(log=log, git=shutil.which("git"))).chmod(0o755)
    project.write("index.md", "# A page at the top, which makes okf list what Git ignores early\n")
    project.write("okf.toml", "not toml")
    project.run("okf", "validate", env={"PATH": f"{folder.path}{os.pathsep}{os.environ['PATH']}"}, status=2)
    started = list(map(int, log.read_text().split()))
    assert len(started) >= 2
    for process in started:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)
