"""Read and write Git's settings."""

from okf.git.repository import Repository, decode


def get(repository: Repository, key: str, *, local: bool = False) -> str:
    """Return a setting's value, or an empty string. With `local`, look only in this repository's own settings."""
    scope = ["--local"] if local else []
    return repository.line("config", *scope, "--get", key)


def get_matching(repository: Repository, pattern: str) -> dict[str, str]:
    """Return the settings whose key matches a regular expression."""
    output = repository.run("config", "-z", "--get-regexp", pattern, accept=(0, 1))
    entries = (entry.partition("\n") for entry in decode(output).split("\0"))
    return {key: value for key, _, value in entries}


def scope_of(repository: Repository, key: str) -> str:
    """Return where a setting comes from, such as `local`, `global` or `system`. Empty if it is not set."""
    return repository.line("config", "--show-scope", "--get", key).partition("\t")[0]


def set_local(repository: Repository, key: str, value: str) -> None:
    repository.run("config", "--local", key, value)


def unset_local(repository: Repository, key: str) -> None:
    # Exit status 5 says that the key was not set.
    repository.run("config", "--local", "--unset-all", key, accept=(0, 5))
