"""The ways to ask a model. Each takes a prompt and a schema, and returns what the model answered."""

import ipaddress
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from okf import limits
from okf.errors import OkfError
from okf.learning.settings import Settings
from okf.project import installation, user_config
from okf.util import text

Schema = dict[str, Any]


class BackendError(Exception):
    """One call failed. `pause` is the seconds to wait before another, or None if another would fail too."""

    def __init__(self, message: str, pause: float | None = None) -> None:
        super().__init__(message)
        self.pause = pause


def select_backend(settings: Settings) -> Callable[[Settings, str, Schema], Any]:
    where = f"under [learn] in {user_config.file()}"
    if settings.backend == "openai" and not (settings.model and urlsplit(settings.url).scheme in ("http", "https")):
        raise OkfError("the openai back end needs a model and an http or https url", f"Set them {where}.")
    if settings.local_only and not (settings.backend == "openai" and _is_loopback(settings.url)):
        raise OkfError(
            f"local_only is set, and the {settings.backend} back end is not on this machine",
            f"Change one of them {where}.",
        )
    if settings.backend != "openai" and not shutil.which(settings.command or settings.backend):
        raise OkfError(
            f"{settings.command or settings.backend} is not on the path", f"Install it, or change backend {where}."
        )
    return {"claude": _claude, "codex": _codex, "openai": _openai}[settings.backend]


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _parsed(answer: object) -> Any:
    try:
        source = answer.decode() if isinstance(answer, bytes) else str(answer)
        return json.loads(source.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        raise BackendError("the answer is not JSON", pause=0) from None


def _run(settings: Settings, arguments: Sequence[str], prompt: str, folder: str) -> bytes:
    """In an empty folder, so that no project's instructions or hooks apply."""
    program, pipe = shutil.which(settings.command or settings.backend), subprocess.PIPE
    command = [os.path.abspath(program or ""), *arguments]
    environment = {**os.environ, installation.LEARNING: "1"}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    ) as process:
        try:
            output, errors = process.communicate(prompt.encode(), timeout=settings.timeout)
        except BaseException as error:
            # With its children, which would otherwise keep the pipes open.
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
            if isinstance(error, subprocess.TimeoutExpired):
                raise BackendError(f"there was no answer in {settings.timeout:g} seconds", pause=0) from None
            raise
    if process.returncode:
        raise _failure(
            f"it exited with status {process.returncode}: {(errors or output).decode(errors='replace')[-300:]}"
        )
    return output


def _failure(message: str) -> BackendError:
    is_passing = any(word in message.lower() for word in ("rate limit", "rate_limit", "429", "overloaded"))
    return BackendError(text.one_line(message, 400), 2 if is_passing else None)


def _claude(settings: Settings, prompt: str, schema: Schema) -> Any:
    options = [
        "-p",
        "--output-format",
        "json",
        "--json-schema",
        json.dumps(schema),
        "--tools",
        "",
        "--no-session-persistence",
    ]
    with tempfile.TemporaryDirectory() as folder:
        result = _parsed(
            _run(settings, [*options, *(["--model", settings.model] if settings.model else [])], prompt, folder)
        )
    if not isinstance(result, dict) or result.get("is_error") or result.get("structured_output") is None:
        raise _failure(f"it gave no structured answer: {result.get('result') if isinstance(result, dict) else result}")
    return result["structured_output"]


def _codex(settings: Settings, prompt: str, schema: Schema) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        shape, answer = Path(folder, "schema.json"), Path(folder, "answer.json")
        shape.write_text(json.dumps(schema))
        options = [
            "exec",
            "--skip-git-repo-check",
            "--sandbox",
            "read-only",
            "--output-schema",
            str(shape),
            "-o",
            str(answer),
        ]
        _run(settings, [*options, *(["--model", settings.model] if settings.model else []), "-"], prompt, folder)
        return _parsed(answer.read_bytes() if answer.exists() else b"")


def _openai(settings: Settings, prompt: str, schema: Schema) -> Any:
    import http.client
    import urllib.error
    import urllib.request

    body = {
        "model": settings.model,
        "messages": [{"role": "user", "content": prompt}],
        "temperature": 0,
        "max_tokens": 2000,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "findings", "strict": True, "schema": schema},
        },
    }
    key = os.environ.get(settings.api_key_env, "").strip() if settings.api_key_env else ""
    headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if key else {})}
    request = urllib.request.Request(f"{settings.url.rstrip('/')}/chat/completions", json.dumps(body).encode(), headers)
    # No handler for redirects, and no proxy for this machine: the text goes where the user said and nowhere else.
    opener = urllib.request.OpenerDirector()
    proxies = urllib.request.ProxyHandler({} if _is_loopback(settings.url) else None)
    for handler in (proxies, urllib.request.HTTPHandler(), urllib.request.HTTPSHandler()):
        opener.add_handler(handler)
    deadline, data = time.monotonic() + settings.timeout, b""
    try:
        with opener.open(request, timeout=settings.timeout) as response:
            while (part := response.read1(1 << 16)) and len(data) <= limits.FILE_BYTES:
                data += part
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
    except (OSError, http.client.HTTPException) as error:
        raise BackendError(f"the server did not answer: {getattr(error, 'reason', error)}", pause=1) from None
    if response.status != 200:
        asked = response.headers.get("Retry-After", "")
        pause = (float(asked) if asked.isdecimal() else 2) if response.status == 429 or response.status >= 500 else None
        said = text.one_line(
            data.decode(errors="replace").replace(key, "") if key else data.decode(errors="replace"), 200
        )
        raise BackendError(f"the server answered {response.status}: {said}", pause)
    try:
        message = _parsed(data)["choices"][0]["message"]
        if message.get("refusal"):
            raise BackendError(f"the model refused: {text.one_line(str(message['refusal']), 200)}")
        return _parsed(message["content"])
    except (KeyError, IndexError, TypeError, AttributeError):
        raise BackendError("the answer is not a chat completion", pause=0) from None
