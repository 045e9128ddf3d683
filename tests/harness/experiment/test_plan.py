import os
from itertools import groupby
from pathlib import Path

import pytest

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.experiment.overrides import with_arm_settings, with_overrides
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.settings import (
    Experiment,
    read_experiment,
)

EXAMPLES = Path(__file__).parents[3] / "examples"


def plan(**settings):
    return make_plan(Experiment.of({"model": "sim"} | settings))


def from_file(tmp_path, text):
    (tmp_path / "e.yaml").write_text(text)
    return make_plan(read_experiment(tmp_path / "e.yaml")[0])


def test_a_pairs_runs_are_adjacent_in_a_seeded_random_order():
    runs = plan(epochs=20).runs
    pairs = [[key.arm for key in pair] for _, pair in groupby(runs, key=lambda key: key[:3])]

    assert len(pairs) == 100 and all(sorted(pair) == ["cairn", "direct"] for pair in pairs)
    assert 35 <= sum(pair[0] == "direct" for pair in pairs) <= 65
    assert runs == plan(epochs=20).runs != plan(epochs=20, seed=1).runs


def test_the_defaults_are_the_designs():
    limits = plan().arms["cairn"].limits

    assert (limits.slots, limits.cutoff, limits.attempts) == (6, 18000, 20)


def test_smoke_alone_gets_the_embedded_model_with_a_short_cutoff_unless_one_is_given():
    quick = make_plan(Experiment())

    assert quick.model.startswith("local/") and quick.experiment.cutoff < 600
    assert make_plan(Experiment.of({"cutoff": "5h"})).experiment.cutoff == 18000


def test_one_arm_can_appear_several_times(tmp_path):
    arms = from_file(
        tmp_path,
        """
        model: sim
        arms:
          - direct
          - {name: direct, label: direct-again}
          - {name: cairn, slots: 3, worker_budget: 10m}
        """,
    ).arms

    assert list(arms) == ["direct", "direct-again", "cairn-3"]
    assert (arms["cairn-3"].limits.slots, arms["cairn-3"].settings["worker_budget"]) == (3, 600)


def test_the_arms_flag_picks_among_a_files_arms_by_label():
    listed = Experiment.of({"model": "sim", "arms": ["cairn", {"name": "cairn", "slots": 3}]})

    picked = make_plan(with_overrides(listed, {"arms": "cairn-3,direct,cairn"}, {})).arms

    assert {label: arm.limits.slots for label, arm in picked.items()} == {
        "cairn-3": 3,
        "direct": 6,
        "cairn": 6,
    }


def test_a_file_as_people_type_it_means_the_same(tmp_path):
    clean = from_file(
        tmp_path,
        "model: sim\narms: [direct, cairn]\ntasks: [power]\ncutoff: 5400\nrun_tokens: 2000000",
    )
    typed = from_file(
        tmp_path,
        "\ufeffSuite: Smoke\r\nModel: sim\r\n\r\nArms: Direct, Cairn\r\nTask: Power\r\n"
        "Cutoff: 1 h 30 min\r\nRun-Tokens: 2,000,000\r\n",
    )

    assert typed.runs == clean.runs
    assert typed.experiment.limits == clean.experiment.limits


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch: 2", "unknown setting 'epoch'; did you mean 'epochs'"),
        ("suite: smok", "unknown suite 'smok'; did you mean 'smoke'"),
        ("arms: direct, carin", "unknown arm 'carin'; did you mean 'cairn'"),
        ("arms: direct, direct", "listed 2 times. Give each a `label`"),
        ("arms: [{name: cairn, budget: 1m}]", "arm cairn: unknown setting 'budget'"),
        ("arms: [{name: cairn, cutoff: 1m}]", "cutoff is the same for every arm"),
        ("tasks: powr", "did you mean 'power'"),
        ("tasks: branches-999x999", "too large"),
        ("cutoff: 1:30", "cutoff: '1:30' is not a duration"),
        ("cutoff: 0s", "cutoff: Input should be greater than 0"),
        ("slots: many", "slots: Input should be a valid integer"),
        ("run_tokens: 100.000", "not a whole number"),
        ("shard: 0/3", "I from 1 to N"),
        ("shard: 9/9", "gets no pair"),
        ("epochs: 99999", "one experiment may have 100,000"),
        ("model_args: {api_key: secret}", "environment variable"),
        ("model_args: {default_headers: {X-Gateway-Token: secret}}", "environment variable"),
        ("generate: {extra_headers: {X-Auth-Key: secret}}", "environment variable"),
        ("model_args: {azure_ad_token: secret}", "environment variable"),
        ("base_url: https://me:secret@localhost/v1", "no password"),
        ("format: 3", "format 3.*upgrade"),
        (f"parallel: {len(os.sched_getaffinity(0)) + 1}", "oversubscribe"),
    ],
)
def test_a_bad_setting_is_refused_in_one_line_that_names_it(tmp_path, text, message):
    with pytest.raises(Refusal, match=message) as refusal:
        from_file(tmp_path, f"model: sim\n{text}")
    assert "\n" not in str(refusal.value) and "secret" not in str(refusal.value)


def test_other_suites_ask_for_a_model():
    with pytest.raises(Refusal, match="Choose a model"):
        make_plan(Experiment.of({"suites": "frontiermath"}))


def test_the_papers_experiment_files_hold_its_set_up():
    paper = make_plan(read_experiment(EXAMPLES / "paper.yaml")[0])
    slots = make_plan(read_experiment(EXAMPLES / "paper-slots.yaml")[0])

    assert [len(suite.samples) for suite in paper.suites.values()] == [12, 40]
    assert len(paper.runs) == 104
    limits = paper.arms["cairn"].limits
    assert (limits.slots, limits.cutoff, limits.attempts) == (6, 18000, None)
    assert [arm.limits.slots for arm in slots.arms.values()] == [1, 3, 6]


def test_a_sweep_runs_each_arm_that_uses_slots_at_every_count(tmp_path):
    arms = "[direct, cairn, {name: race, slots: 2}, {name: cairn, label: mine}]"
    swept = from_file(tmp_path, f"model: sim\nslots: [1, 3]\narms: {arms}")

    assert {label: arm.limits.slots for label, arm in swept.arms.items()} == {
        "direct": 3,
        "cairn-1": 1,
        "cairn-3": 3,
        "race-2": 2,
        "mine-1": 1,
        "mine-3": 3,
    }
    assert list(plan(slots="1,3,6").arms) == ["direct", "cairn-1", "cairn-3", "cairn-6"]
    one = with_overrides(Experiment.of({"model": "sim", "slots": "1,3"}), {"slots": "2"}, {})
    assert list(make_plan(one).arms) == ["direct", "cairn"]


def test_a_sweep_is_the_same_in_any_order_and_flags_can_name_its_arms():
    assert plan(slots="3,1,3").experiment == plan(slots="1,3").experiment
    arms = ["direct", {"name": "cairn", "label": "c", "max_intents": 2}]
    file = Experiment.of({"model": "sim", "slots": "1,3", "arms": arms})

    picked = make_plan(with_overrides(file, {"arms": "direct,c-1"}, {})).arms
    tuned = make_plan(with_arm_settings(file, {"c-3.max_intents": 5, "c.max_intents": 4})).arms

    assert list(picked) == ["direct", "c-1"] and picked["c-1"].limits.slots == 1
    assert [tuned[label].settings["max_intents"] for label in ("c-1", "c-3")] == [4, 5]


def test_a_larger_seeded_sample_holds_every_smaller_one():
    def drawn(**settings):
        return set(plan(tasks="power-1..40", **settings).suites["smoke"].samples)

    assert [len(drawn(limit=limit)) for limit in (5, 12, 99)] == [5, 12, 40]
    assert drawn(limit=5) == drawn(limit=5) < drawn(limit=12) != drawn(limit=12, seed=1)


def test_a_range_of_tasks_keeps_its_prefix_and_padding():
    assert Experiment.of({"tasks": "a, p-08..p-10, 9..11"}).tasks == (
        *("a", "p-08", "p-09", "p-10", "9", "10", "11"),
    )
    with pytest.raises(Refusal, match="must rise"):
        Experiment.of({"tasks": "5..1"})
