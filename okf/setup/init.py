"""`init`: creates what is missing and replaces nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from okf.bundle import documents
from okf.editing.changeset import ChangeSet
from okf.errors import Notice, OkfError, Refusal
from okf.git import branches
from okf.git import repository as repositories
from okf.git.repository import Repository
from okf.path_types import BundlePath
from okf.project import config, discovery, layout, local_state, transaction
from okf.project.config import Config
from okf.project.model import Project
from okf.project.scaffold import git_settings, settings_file
from okf.project.transaction import Write
from okf.publishing import writer
from okf.records import identity, journal_text, store
from okf.records.draft import Draft
from okf.setup import formatters, git_hooks, github_workflow
from okf.setup.agents import connect
from okf.util import clock, resources
from okf.util.files import relative_to_cwd
from okf.views import rebuild
from okf.views.header import is_schema_1


@dataclass(frozen=True)
class Options:
    bundle: str | None = None
    views: str | None = None
    okf_version: str | None = None
    hooks: bool = True
    ci: str | None = None
    source: str | None = None
    agents: tuple[str, ...] = ()


@dataclass(frozen=True)
class InitResult:
    written: list[Path] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    # The files among those that belong in a commit.
    to_commit: list[Path] = field(default_factory=list)


def init(start: Path, options: Options, *, dry_run: bool = False) -> InitResult:
    repository = repositories.require(start)
    result = InitResult()
    for project in _projects(start, repository, options, result):
        branches.require_checked_out(repository, project.paths.bundle_in_repo)
        changes = ChangeSet(project)
        for write in _files(project, options):
            changes.write(write.path, write.after)
        if options.agents:
            connect.connect(changes, options.agents, options.source)
        _finish(changes, result, dry_run)
        if not dry_run:
            transaction.recover(project)
            _start_records(project, result)
        if project.config.contract:
            _finish(formatters.exclude_published_files(project), result, dry_run)
        result.notices.extend(formatters.advice(project))
    if options.ci:
        _finish(github_workflow.add_workflow(repository, options.source), result, dry_run)
    result.written.extend(result.to_commit)
    if not dry_run:
        local_state.clear_hook_failures(repository)
    if options.hooks and not dry_run:
        written, notices = git_hooks.install(repository)
        result.written.extend(written)
        result.notices.extend(notices)
    return result


def _projects(start: Path, repository: Repository, options: Options, result: InitResult) -> list[Project]:
    """The projects that are already here, or else a new one. Naming a bundle asks for a project in this very folder."""
    if options.bundle is not None:
        found = [
            project for project in [discovery.find_project(start, repository)] if project and project.root == start
        ]
    elif (found := discovery.every_project(start, repository)) and all(project.root != start for project in found):
        roots = ", ".join(relative_to_cwd(project.root) for project in found)
        fix = "To start another in this folder, run `okf init --bundle knowledge`."
        result.notices.append(Notice(f"using the project in {roots}", fix))
    bundle = None if options.bundle is None else config.parse_bundle_folder(options.bundle, "--bundle")
    for project in found:
        if (project.root / config.FILE_NAME).exists():
            for key, asked, has in (
                ("bundle", bundle, project.config.bundle),
                ("views", options.views, project.config.views),
            ):
                if asked is not None and asked != has:
                    message = f"okf.toml already sets {key} to {has or '.'}, and init replaces nothing"
                    raise Refusal(message, "Change it in okf.toml, then run `okf init` again.")
    new = Config(bundle=config.DEFAULT_BUNDLE if bundle is None else bundle, views=options.views or Config.views)
    configured = [p if (p.root / config.FILE_NAME).exists() else Project(p.root, new, repository) for p in found]
    return configured or [Project(start, new, repository)]


def _files(project: Project, options: Options) -> Iterator[Write]:
    settings, tree = project.config, project.disk()
    if project.bundle_dir.exists() and not project.bundle_dir.is_dir():
        raise OkfError(
            f"{project.display_path(BundlePath(''))} is a file, so it cannot be the bundle",
            "Choose a folder: `okf init --bundle DIR`.",
        )
    yield from settings_file(project)
    if not settings.contract:
        return
    if not tree.has("index.md"):
        index = resources.template("index.md", version=options.okf_version or documents.DEFAULT_VERSION)
        yield transaction.in_bundle(project, BundlePath("index.md"), None, index.encode())
    elif options.okf_version not in (None, documents.version_of(tree)):
        fix = f"Run `okf migrate --okf-version {options.okf_version}`."
        raise Refusal(f"the bundle is OKF {documents.version_of(tree)}, and init replaces nothing", fix)
    if is_schema_1(tree):
        return
    if not tree.has(layout.TEMPLATE):
        yield transaction.in_bundle(project, layout.TEMPLATE, None, resources.template("journal.md").encode())
    yield from git_settings(project)


def _finish(changes: ChangeSet, result: InitResult, dry_run: bool) -> None:
    """Commit `changes` unless this is a dry run, and add them to the result."""
    if not dry_run:
        changes.commit()
    result.to_commit.extend(changes.project.root / write.path for write in changes.writes)
    result.notices.extend(changes.notices)


def _start_records(project: Project, result: InitResult) -> None:
    """A new bundle gets its first record, so that what init wrote passes the contract."""
    if not project.config.contract:
        return
    tree = project.disk()
    if is_schema_1(tree):
        result.notices.append(
            Notice(
                f"{project.display_path(BundlePath(''))} has ClineFlow's schema-1 ledgers",
                "Run `okf migrate` to switch.",
            )
        )
    elif store.record_paths(tree):
        known, detected = identity.current(project.git)
        synced = rebuild.sync(project)
        result.notices.extend([*synced.problems, *([identity.change_notice(known, detected)] if detected else [])])
    else:
        with writer.open_writer(project) as session:
            path = writer.new_journal(session, "setup", "Adopt okf").path
            header = journal_text.render_header(
                path, "Adopt okf", "Set up the knowledge bundle.", clock.format_utc(clock.now())
            )
            journal = writer.Journal(path, None, header + b"\n" + resources.template("first-journal.md").encode())
            prepared = writer.prepare(session, Draft("Set up the knowledge bundle"), journal, status="stable")
            published = writer.commit(session, prepared, stage=False)
        result.to_commit.extend(project.root / path for path in (published.journal, published.snapshot, published.path))
        result.notices.extend(published.notices)
