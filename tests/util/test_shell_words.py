"""A suggested command means the same after it has been printed and pasted."""

import re
import subprocess

import pytest
from support import commands_in

from okf.util import shell, text


@pytest.mark.parametrize("value", ["a b", "it's $HOME", "é*", "a\nb", "a\x1b[0m1", "a##[b]", "##vso[b]", "\udce9", ""])
def test_a_word_survives_printing_and_the_shell(value):
    printed = text.escape_ci_commands(text.escape_controls(f"printf %s {shell.quote(value)}"))
    assert "\n" not in printed
    assert subprocess.check_output(["bash", "-c", printed]) == value.encode(errors="surrogateescape")


def test_the_command_for_older_updates_works_for_a_name_like_an_option(project):
    for number in range(2):
        project.write("-a b.py", f"{number}\n")
        project.publish()
        project.commit()
    (command,) = commands_in(project.okf("why", "--limit", "1", "--", "-a b.py").err)
    assert project.shell(command).out.count("Update") >= 2


def test_the_command_to_confirm_a_note_works_for_a_name_like_an_option(project):
    project.write("login.py", "1\n")
    note = project.okf("feature", "add", "login", "--title", "Login", "--watch", "login.py").out.strip()
    project.write(note, re.sub("x-okf-id: .*\n", "", project.read(note)))
    (project / note).rename((project / note).with_name("-log in.md"))
    project.publish()
    project.commit()
    project.write("login.py", "2\n")
    (finding,) = (finding for finding in project.findings() if finding["rule"] == "feature-stale")
    project.shell(*commands_in(finding["fix"]))
    assert "feature-stale" not in project.rules()
