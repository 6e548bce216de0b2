"""Read the user's own settings and prompts for `okf learn`. None of this can come from a project.

A learner looks for one kind of lesson in past work: decisions, or workflows. Each can have its own settings.
"""

from dataclasses import dataclass

from okf.errors import OkfError, refuse_unreadable
from okf.learning.lessons import LEARNERS, Learner
from okf.project import user_config
from okf.util import files, resources, text

# The back end that needs no model.
RULES = "rules"


@dataclass(frozen=True)
class Settings:
    """The keys of the `[learn]` table in the user's settings file."""

    # How many agent sessions to gather before a background run.
    batch: int
    backend: str = RULES
    model: str = ""
    url: str = ""
    api_key_env: str = ""
    # The path of the back end's program, if it is not on the path.
    command: str = ""
    # Whether to refuse a back end that would send text off this machine.
    local_only: bool = False
    timeout: float = 120
    retries: int = 2
    # Limits on calls to a model, over all projects, and on background runs.
    monthly_calls: int = 300
    daily_runs: int = 5


def load(learner: Learner) -> Settings:
    """Return a learner's settings: its own table overrides `[learn]`, which overrides the defaults."""
    table = user_config.load().get("learn", {})
    shared = {key: value for key, value in table.items() if key not in LEARNERS}
    return Settings(**{"batch": learner.batch, **shared, **table.get(learner.name, {})})


def load_prompt(learner: Learner) -> str:
    """Return the user's own prompt for a learner, or else the one that comes with okf."""
    file = user_config.folder() / "prompts" / f"{learner.name}.md"
    data = files.read(file)
    if data is None:
        return resources.template(f"learn-{learner.name}.md")
    with refuse_unreadable(str(file), kind=OkfError):
        return text.decode(data)
