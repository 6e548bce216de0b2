"""`context`: the briefing to start work from. Paths in it are relative to the project."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from okf import limits
from okf.errors import Notice, OkfError
from okf.git import branches, diff
from okf.git.diff import Comparison
from okf.project import installation
from okf.project.config import Config
from okf.project.model import Project
from okf.recall import usage
from okf.recall.briefing import from_index as briefing_from_index
from okf.recall.briefing import from_records
from okf.recall.briefing.budget import SMALLEST_BUDGET, Briefing, Line, Section, fit
from okf.search import indexing
from okf.search.database import Database
from okf.util import text, tokens
from okf.views import cached

# No entry costs fewer tokens than this, which bounds how many are worth preparing.
_CHEAPEST_ENTRY = 8
_MOST_CHANGED_FILES = 20


def build_briefing(
    project: Project,
    question: str = "",
    paths: Sequence[str] = (),
    budget: int | None = None,
) -> tuple[Briefing, list[Notice]]:
    """`paths` are relative to the current folder."""
    budget = project.config.budget if budget is None else budget
    if not SMALLEST_BUDGET <= budget <= limits.BRIEFING_TOKENS:
        fix = f"Give a number from {SMALLEST_BUDGET} to {limits.BRIEFING_TOKENS:,}."
        raise OkfError(f"a briefing cannot have a budget of {budget:,} tokens", fix)
    places = [project.paths.resolve_as_shell(path, Path.cwd()) for path in paths]
    # Git works on these while the search index is brought up to date, so the answers are collected as late as can be.
    has_branch = project.repository is not None and project.config.contract
    working_query = diff.start_working_comparison(project.git, project.paths.project_in_repo) if has_branch else None
    files_query = project.start_known_files() if places else None

    def working() -> Comparison | None:
        return working_query.result() if working_query else None

    def from_index(index: Database) -> tuple[list[Section], list[Notice]]:
        changed = [] if question or places else _changed_files(project, working())
        files = files_query.result() if files_query else project.known_files() if changed else []
        found = briefing_from_index.concept_sections(index, project, question, places, changed, files, budget)
        return found, indexing.unreadable_notices(index, project)

    concepts, notices = indexing.with_index(project, from_index)
    tree = project.disk()
    state = cached.load(project, tree)[0] if project.config.contract else None
    recorded = from_records.record_sections(project, tree, state, working(), budget // _CHEAPEST_ENTRY) if state else ()
    nudges = [Line(f"- {installation.qualify_commands(nudge)}\n")] if (nudge := usage.review_reminder(project)) else []
    sections = [*recorded, *concepts, Section("nudge", "Upkeep", nudges, "okf reflect", 0.05)]
    # A section with no share is only ever named among what was left out, and comes last there.
    sections.sort(key=lambda section: not section.share)
    return fit(sections, budget, _larger(question, paths, budget)), notices


def _larger(question: str, paths: Sequence[str], budget: int) -> str:
    """The command for a larger briefing: on the same subject, if there is room to say that."""
    command = f"okf context --budget {min(max(budget * 4, Config.budget), limits.BRIEFING_TOKENS)}"
    arguments = [*(word for path in paths for word in ("--path", path)), *(("--", question) if question else ())]
    same = " ".join([command, *map(shlex.quote, arguments)])
    return same if same.isprintable() and tokens.estimate(same) < budget // 2 else command


def _changed_files(project: Project, working: Comparison | None) -> list[str]:
    if working is None:
        return []
    committed = (path for paths in branches.files_by_commit(project.git, project.config.base) for path in paths)
    paths = (
        p[len(project.paths.project_in_repo) :]
        for p in dict.fromkeys((*working.introduced, *committed))
        if p.startswith(project.paths.project_in_repo)
    )
    return [text.escape_surrogates(path) for path in paths if not path.startswith(project.paths.bundle_in_project)][
        :_MOST_CHANGED_FILES
    ]
