"""Find the command that runs okf in the text of a hook or of a hook manager's job, without running anything."""

import re
import shlex
from collections.abc import Iterator

from okf.util.regex import lazy_compile

# What separates two words, in a shell command or in another language's list of arguments.
_GAP = r"""["',\s]+"""
_OKF = rf"(?i:\bokf(?:\.exe|\}})?){_GAP}(?:-C{_GAP}\S+{_GAP})?"
_CHECK = lazy_compile(rf"{_OKF}(?:hook{_GAP}pre-commit|validate\b.*--staged)")
_REFRESH = lazy_compile(rf"{_OKF}(?:hook{_GAP}post-|sync\b)")
# One command of a line, with the operator before it. A quoted string may hold operators and `#`.
_COMMAND = lazy_compile(r"""([;&|]*)((?:"[^"]*"|'[^']*'|\\.|[<>]&|(?<=\S)#|[^;&|#])+|#.*)""")
_HERE_DOCUMENT = lazy_compile(r"""(?<!<)<<-?\s*["']?([A-Za-z_]\w*)""")
_STOPS_ON_ERROR = lazy_compile(r"(?m)\bset +(?:-\w*e|-o +errexit)|^#!.* -\w*e")
_OPENERS = ("if", "case", "for", "while", "until", "{")
_CLOSERS = ("fi", "esac", "done", "}")
_PREFIXES = ("if", "then", "else", "elif", "do", "!", "{", "exec", "command", "env", "time")
_PRINTERS = ("echo", "printf", "print", ":", "true")


def find_program(text: str, event: str) -> str | None:
    """Return the program that starts okf for this event, such as `okf` or `uv`, or None if nothing does.

    The name is empty where a variable holds it, or the script is not shell.
    """
    call = _CHECK if event == "pre-commit" else _REFRESH
    for command in reachable_commands(text):
        if call.search(command):
            program = program_of(command)
            if program.partition("(")[0] not in _PRINTERS:
                return program if re.fullmatch(r"[\w ./:@+-]+", program) else ""
    return None


def drops_refusal(script: str) -> bool:
    """Tell whether a shell script plainly goes on to succeed after okf's check has failed."""
    commands = list(reachable_commands(script))
    call = next((command for command in commands if _CHECK.search(command)), None)
    if call is None or call.split()[0] in ("if", "elif", "!", "exec"):
        return False
    rest = script.replace("\\\n", " ").partition(call)[2]
    if re.match(r"\|\|\s*(?:true|:|exit 0)\s*(?:$|[\n;#])", rest):
        return True
    if rest.startswith(("||", "&&")) or "$?" in rest or "PIPESTATUS" in rest:
        return False
    if rest.startswith("|"):
        return "pipefail" not in script
    later = commands[commands.index(call) + 1 :]
    goes_on = any(command.split()[0] not in (*_CLOSERS, "else", "elif") for command in later[:1])
    return goes_on and not _STOPS_ON_ERROR.search(script)


def program_of(command: str) -> str:
    """Return the first word of a shell command that is no keyword and no assignment."""
    try:
        words = shlex.split(command)
    except ValueError:
        return ""
    return next((word for word in words if word not in _PREFIXES and not re.match(r"\w+=", word)), "")


def reachable_commands(text: str) -> Iterator[str]:
    """Yield a script's commands, leaving out comments, here-documents and whatever follows a certain `exit`."""
    depth = 0
    end_of_document = None
    is_continued = False
    for line in text.replace("\\\n", " ").splitlines():
        if end_of_document:
            end_of_document = None if line.strip() == end_of_document else end_of_document
            continue
        for operator, command in _COMMAND.findall(line):
            words = command.split()
            if not words or words[0].startswith(("#", "//")):
                continue
            yield command
            if document := _HERE_DOCUMENT.search(command):
                end_of_document = document[1]
            is_certain = depth == 0 and operator in ("", ";") and not is_continued and not line[0].isspace()
            if is_certain and (words[0] == "exit" or re.match(r"\s*exec\s+[^\s\d<>&]", command)):
                return
            first = words[1] if words[0] in ("then", "else", "do") and len(words) > 1 else words[0]
            depth += (first in _OPENERS or "{" in words) - (first in _CLOSERS)
        is_continued = line.rstrip().endswith(("&&", "||"))
