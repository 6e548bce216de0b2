"""How the user wants learners to run. None of it can come from a project."""

from dataclasses import dataclass

from okf.errors import OkfError, ParseError
from okf.learning.lessons import LEARNERS, Learner
from okf.project import user_config
from okf.util import files, resources, text

RULES = "rules"


@dataclass(frozen=True)
class Settings:
    batch: int
    backend: str = RULES
    model: str = ""
    url: str = ""
    api_key_env: str = ""
    command: str = ""
    local_only: bool = False
    timeout: float = 120
    retries: int = 2
    monthly_calls: int = 300
    daily_runs: int = 5


def load(learner: Learner) -> Settings:
    table = user_config.load().get("learn", {})
    shared = {key: value for key, value in table.items() if key not in LEARNERS}
    return Settings(**{"batch": learner.batch, **shared, **table.get(learner.name, {})})


def load_prompt(learner: Learner) -> str:
    file = user_config.folder() / "prompts" / f"{learner.name}.md"
    data = files.read(file)
    try:
        return resources.template(f"learn-{learner.name}.md") if data is None else text.decode(data)
    except ParseError as error:
        raise OkfError(error.describe(str(file)), error.fix) from None
