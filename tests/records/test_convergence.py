"""Clones that publish, retract, resolve and merge in any order agree with the model, and with each other."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta

import model
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from support import load_yaml

from okf.errors import Refusal
from okf.project import layout
from okf.project.config import Config
from okf.publishing import update_input
from okf.records import fold, record
from okf.records.draft import Draft, RecordMeta, journal_entry, serialize, to_dict
from okf.records.journal_text import Header
from okf.records.record import ItemChange
from okf.util import clock
from okf.views import ledgers, render

PLACES = ["goals:a", "priorities:a", "goals:b", "constraints:a"]
CLONES = st.integers(0, 2)
SKEW = st.integers(-3, 3)


class Clones(RuleBasedStateMachine):
    """A clone is its record files, in the order they arrived."""

    def __init__(self):
        super().__init__()
        self.clones = [{}, {}, {}]
        self.ids = random.Random(0)
        self.views_of = {}

    def state(self, clone):
        return fold.fold(record for record, _ in self.clones[clone].values())

    def write(self, clone, skew, draft):
        tenant, stream = f"t-{clone:032x}", str(uuid.UUID(int=clone))
        at = clock.format_utc(datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=skew))
        stamp = RecordMeta(
            str(uuid.UUID(int=self.ids.getrandbits(128))), at, self.state(clone).highest_seq + 1, tenant, "t", stream
        )
        journal = journal_entry("", layout.journal_path("t", stream, tenant), b"", None)
        data = serialize(stamp, to_dict(draft, stamp, journal, Header("T", "draft"), ""))
        self.clones[clone][stamp.path] = record.read_record(stamp.path, data), json.loads(data)

    @rule(clone=CLONES, skew=SKEW, place=st.sampled_from(PLACES), statement=st.sampled_from(["X", "Y", None]))
    def publish_or_unset(self, clone, skew, place, statement):
        state = self.state(clone)
        try:
            change = (
                update_input.set_change(state, place, statement)
                if statement
                else update_input.unset_change(state, place)
            )
        except Refusal:
            return
        self.write(clone, skew, Draft("Update", [change]))
        shown = self.state(clone).current(change.item)
        assert (shown.statement if shown else None) == statement

    @rule(clone=CLONES, skew=SKEW, pick=st.integers(0, 99))
    def retract(self, clone, skew, pick):
        if names := [record.id for record, _ in self.clones[clone].values()]:
            self.write(clone, skew, Draft("Retract", retracts=[names[pick % len(names)]]))

    @rule(clone=CLONES, skew=SKEW)
    def resolve(self, clone, skew):
        state = self.state(clone)
        for item, versions in state.conflicts.items():
            change = ItemChange(*item.split(":"), "Agreed", versions[0].section, state.live_records(item))
            self.write(clone, skew, Draft("Resolve", [change], resolves=state.live_records(item)))
        assert not self.state(clone).conflicts

    @rule(clone=CLONES, source=CLONES, order=st.randoms(use_true_random=False), cherry_pick=st.booleans())
    def merge(self, clone, source, order, cherry_pick):
        incoming = list(self.clones[source].items())
        order.shuffle(incoming)
        self.clones[clone].update(incoming[:1] if cherry_pick else incoming)

    @invariant()
    def agrees_with_the_model_and_with_any_clone_that_has_the_same_records(self):
        for clone, files in enumerate(self.clones):
            state, stored = self.state(clone), [stored for _, stored in files.values()]
            assert {
                item: {(v.record, v.meaning) for v in live} for item, live in state.items.items()
            } == model.live_versions(stored)
            built = ledgers.build(state, Config())
            assert model.outcome_in_views({name: built[name] for name in layout.SECTIONS}) == model.outcome(stored)
            rendered = render.render_views(state, NoFiles(), Config())
            assert self.views_of.setdefault(frozenset(files), rendered) == rendered

    def teardown(self):
        for clone, source in ((0, 1), (0, 2), (2, 1), (2, 0), (1, 2)):
            self.clones[clone].update(self.clones[source])
        self.agrees_with_the_model_and_with_any_clone_that_has_the_same_records()


class NoFiles:
    def has(self, path):
        return False


TestClones = Clones.TestCase
TestClones.settings = settings(max_examples=60, stateful_step_count=30)


def test_real_clones_converge(project):
    choose = random.Random(7)
    clones = [project.clone(name) for name in ("a", "b", "c")]

    def check(clone):
        clone.okf("sync")
        stored = [json.loads(data) for name, data in clone.files("knowledge/updates").items() if name.endswith(".yml")]
        shown = {name: load_yaml(clone.read(f"knowledge/clineflow_{name}.yml")) for name in layout.SECTIONS}
        assert model.outcome_in_views(shown) == model.outcome(stored)
        return sorted(stored, key=lambda record: record["okf"]["seq"]), sorted(model.outcome(stored)[1])

    resolved = 0
    for _ in range(45):
        clone, other = choose.sample(clones, 2)
        stored, conflicts = check(clone)
        skewed = {"OKF_NOW": f"2030-01-01T{choose.randrange(24):02}:00:00Z"}
        place = choose.choice(PLACES)
        actions = [("publish", "-m", "Set", "--set", f"{place}={choose.choice('XYZ')}")] * 3
        actions += [
            ("publish", "-m", "Unset", "--unset", place),
            ("record", "retract", choose.choice(stored)["id"]),
            None,
            None,
        ]
        actions += [("resolve", item, "--text", "Agreed") for item in conflicts * 3]
        if action := choose.choice(actions):
            assert clone.okf(*action, env=skewed, status=None).status in (0, 1)
            resolved += action[0] == "resolve"
            clone.commit()
        else:
            clone.git("pull", "-q", "--no-rebase", other.path)
    for clone, other in ((0, 1), (0, 2), (1, 0), (2, 0)):
        clones[clone].git("pull", "-q", "--no-rebase", clones[other].path)
        check(clones[clone])
    assert resolved
    assert clones[0].views() == clones[1].views() == clones[2].views()
    assert clones[0].errors("--base", "origin/main", env=skewed) == set()
