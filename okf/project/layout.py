"""Which file of a project's bundle is what. Paths are relative to the bundle."""

from okf.path_types import BundlePath, ProjectPath
from okf.util import text
from okf.util.regex import lazy_compile

LEDGERS = ("goals", "specification", "verification", "last_session", "timeline")
SECTIONS = {
    "goals": ("active_goals", "priorities", "success_measures", "blocked_goals", "completed_goals"),
    "specification": ("confirmed", "assumptions", "constraints", "non_goals", "open_questions"),
    "verification": ("acceptance_criteria", "regression_checks", "evidence_refs", "open_verification"),
}
LEDGER_OF_SECTION = {section: ledger for ledger, sections in SECTIONS.items() for section in sections}
LEDGER_FILES = {ledger: BundlePath(f"clineflow_{ledger}.yml") for ledger in LEDGERS}
FIXED_VIEWS = (*LEDGER_FILES.values(), BundlePath("log.md"), BundlePath("journals/index.md"))
EDITABLE_VIEWS = tuple(LEDGER_FILES[ledger] for ledger in (*SECTIONS, "last_session"))
TEMPLATE = BundlePath("journals/TASK_TEMPLATE.md")
UPDATES = BundlePath("updates/")
RECORD_DEPTH = 2
BASELINE = BundlePath("baseline/")
IMMUTABLE = (UPDATES, BASELINE)
DASHBOARD = BundlePath("dashboard/")
LEGACY_JOURNALS = ProjectPath("docs/journals/")
# Where the path of any readable record has its id.
ID_IN_RECORD_PATH = slice(-76, -40)
NOBODY = "t-" + "0" * 32

_JOURNAL = lazy_compile(r"journals/([^/]+)/([0-9a-f-]{36})--(t-[0-9a-f]{32})\.md")
_TOPIC_INDEX = lazy_compile(r"topics/[a-z0-9-]+/index\.md")


def is_yaml_update(path: str) -> bool:
    return path.endswith((".yml", ".yaml")) and path.startswith(UPDATES) and "/." not in path


def is_record(path: str) -> bool:
    """Any YAML file where a record may be is held to be one, so that a misnamed one is reported, not ignored."""
    return is_yaml_update(path) and path.count("/") <= RECORD_DEPTH


def is_journal(path: str) -> bool:
    return bool(_JOURNAL.fullmatch(path))


def is_view(path: str) -> bool:
    return path in FIXED_VIEWS or (path.startswith("topics/") and bool(_TOPIC_INDEX.fullmatch(path)))


def record_id(path: str) -> str:
    """The id in a record's file name, which is all that is known of one that cannot be read."""
    return path.rpartition("/")[2].rpartition(".")[0].partition("--")[0]


def journal_parts(path: str) -> tuple[str, str, str]:
    """The topic, stream and tenant in a journal's path."""
    topic, _, name = path.removeprefix("journals/").removesuffix(".md").rpartition("/")
    stream, _, tenant = name.partition("--")
    return topic, stream, tenant


def journal_path(topic: str, stream: str, tenant: str) -> BundlePath:
    return BundlePath(f"journals/{topic}/{stream}--{tenant}.md")


def record_path(topic: str, record: str, tenant: str) -> BundlePath:
    return BundlePath(f"{UPDATES}{topic}/{record}--{tenant}.yml")


def snapshot_path(topic: str, record: str) -> BundlePath:
    return BundlePath(f"{UPDATES}{topic}/snapshots/{record}.md")


def topic_index(topic: str) -> BundlePath:
    return BundlePath(f"topics/{topic}/index.md")


def is_generated_place(path: str) -> bool:
    """A view, or a folder that holds views: always a good link target, since a clone may not have synced yet."""
    return is_view(path) or is_view(f"{path}/index.md") or path in ("topics", "dashboard", "dashboard/index.html")


def id_for(statement: str, salt: str = "") -> str:
    """An id for an item that was written without one: its first words, and a digest of it all."""
    words = "-".join(text.slug(statement, 40).split("-")[:5]) or "item"
    return f"{words}-{text.digest((salt + statement).encode(errors='replace'))[:4]}"
