"""`experiment.yaml`: what ran, and whether more runs would be comparable with it."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from inspect_ai.dataset import Sample

from ..errors import Refusal
from ..inputs.catalog import short_name, source_file
from ..inputs.documents import to_yaml
from ..templates import prompt_hashes
from .plan import Plan
from .settings import FORMAT, Experiment

_FREE_TO_CHANGE = {
    *("suites", "tasks", "arms", "slots", "epochs", "sandbox"),  # compared one by one
    *("limit", "sweep"),  # as tasks and arms
    *("loop", "own_subagents"),  # as part of each arm
    *("problems", "columns"),  # as arguments of each suite
    *("scoring", "score", "score_range", "threshold"),  # suite by suite
    *(
        "base_url",
        "key_variable",
        "parallel",
        "total_tokens",
        "total_dollars",
        "until_decided",
        "out",
    ),
}
_ABSENT = "not set"


def describe(plan: Plan) -> dict[str, Any]:
    """The `record` of the experiment file: what the settings alone don't say."""
    return {
        "suites": {name: suite.task.metadata or {} for name, suite in plan.suites.items()},
        "foreign_arms": _foreign_arms(plan),
        "roles": plan.cast.roles,
        "fixed": _fixed(plan),
    }


def default_folder_name(plan: Plan) -> str:
    """The same for the same command, so that running it again goes on where it stopped."""
    experiment = plan.experiment
    settings = _common_settings(experiment), experiment.slots
    suites = [entry.model_dump(exclude={"tasks", "score"}) for entry in experiment.suites]
    suites += [asdict(each.scale) for each in plan.suites.values() if each.scoring == "checked"]
    loops = sorted({arm.loop.in_words for arm in plan.arms.values()} - {""})
    models = sorted({_own_models(plan, arm) for arm in plan.arms} - {""})
    digest = _digest([settings, suites, *loops, *models])
    return f"{'-'.join(plan.suites)}-{plan.model.split('/')[-1]}-{digest[:6]}"


def format_experiment(experiment: Experiment, record: Mapping[str, Any]) -> str:
    settings = experiment.model_dump(mode="json", exclude={"out"}, exclude_none=True)
    settings["attempts"] = experiment.attempts or "unlimited"
    if experiment.scoring == "final":
        del settings["attempts"]
    settings["memory"] = f"{experiment.memory}MB"
    settings["disk"] = f"{experiment.disk}MB"
    for written, entry in zip(settings["arms"], experiment.arms, strict=True):
        written["settings"] = json.loads(_json(entry.settings))
        for model in [written.get("model", {}), *written["models"].values(), written]:
            for key in [
                key for key in ("generate", "model_args", "models") if model.get(key) == {}
            ]:
                del model[key]
    document = {"format": FORMAT, **settings, "record": json.loads(_json(record, sort=False))}
    return to_yaml(document)


def extend(
    old: Experiment,
    old_record: Mapping[str, Any],
    new: Experiment,
    record: Mapping[str, Any],
    *,
    adds_runs: bool,
) -> tuple[Experiment, dict[str, Any]]:
    """The experiment with both the old and the new runs, unless those would be incomparable."""
    was, now = old_record.get("fixed", {}), record["fixed"]
    was = {f"suite {name}: scoring": "checked" for name in old_record.get("suites", ())} | was
    if not adds_runs:  # A finished folder still gives its table after an upgrade.
        now = {key: value for key, value in now.items() if not key.startswith("prompt ")}
    differences = [
        f"{key} was {was[key]}, now {now[key]}" for key in now if was.get(key, now[key]) != now[key]
    ]
    # Runs scored `final` are judged again on a new scale, but never by leaving a flag out.
    differences += [
        f"{key} was {_text(getattr(old, key))}, now {_ABSENT}"
        for key in ("score_range", "threshold")
        if getattr(old, key) not in (None, 1) and getattr(new, key) is None
    ]
    if differences:
        more = f"; and {len(differences) - 5} more" if len(differences) > 5 else ""
        raise Refusal(
            f"its runs were made with other settings: {'; '.join(differences[:5])}{more}. "
            "Use those settings, or another --out."
        )
    suites = {short_name(entry.name): entry for entry in old.suites}
    for entry in new.suites:
        earlier = suites.get(short_name(entry.name), entry)
        tasks = tuple(dict.fromkeys([*(earlier.tasks or ()), *(entry.tasks or ())]))
        suites[short_name(entry.name)] = entry.model_copy(update={"tasks": tasks})
    arms = {
        entry.label: entry.model_copy(update={"slots": entry.slots or old.slots})
        if old.slots != new.slots
        else entry
        for entry in old.arms
    } | {entry.label: entry for entry in new.arms}
    experiment = new.model_copy(
        update={
            "suites": tuple(suites.values()),
            "arms": tuple(arms.values()),
            "epochs": max(old.epochs, new.epochs),
        }
    )
    return experiment, {
        **old_record,  # In format 1, it has the versions that made those runs.
        "suites": {**old_record.get("suites", {}), **record["suites"]},
        "foreign_arms": sorted({*old_record.get("foreign_arms", ()), *record["foreign_arms"]}),
        "roles": {**old_record.get("roles", {}), **record["roles"]},
        "fixed": {**was, **now},
    }


def _own_models(plan: Plan, arm: str) -> str:
    """What follows an arm's name. Nothing, if it has only the experiment's model."""
    models = plan.cast.in_words(arm)
    return "" if models == plan.experiment.model else f" with {models}"


def _foreign_arms(plan: Plan) -> list[str]:
    """Those that run someone else's loop, unless all the arms run the same one."""
    loops_differ = len({arm.loop.name for arm in plan.arms.values()}) > 1
    return [
        label
        for label, arm in plan.arms.items()
        if arm.foreign or (arm.loop.agent and loops_differ)
    ]


def _fixed(plan: Plan) -> dict[str, str]:
    """All that must not change within one folder, as text, under names fit for a message."""
    experiment = plan.experiment
    fixed: dict[str, object] = _common_settings(experiment)
    for entry, (label, arm) in zip(experiment.arms, plan.arms.items(), strict=True):
        fixed[f"arm {label}"] = (
            short_name(entry.name) + arm.loop.in_words + _own_models(plan, label)
        )
        fixed[f"arm {label}: slots"] = arm.limits.slots
        fixed["the lives of a run, which are at least the most slots of any arm"] = arm.limits.lives
        fixed |= {f"arm {label}: {key}": value for key, value in arm.settings.items()}
    if experiment.model is None:
        fixed["the model of graders, which is the first arm's"] = plan.cast.default
    for label, model in plan.cast.models.items():
        if label != experiment.model:
            own = model.model_dump(mode="json", exclude={"label", "base_url", "key_variable"})
            fixed |= {f"model {label}: {key}": value for key, value in own.items()}
    for entry, (name, suite) in zip(experiment.suites, plan.suites.items(), strict=True):
        # A problems file may move or grow. Each task's hash says whether that task changed.
        fixed[f"suite {name}: args"] = {k: v for k, v in entry.args.items() if k != "problems"}
        fixed[f"suite {name}: scoring"] = suite.scoring
        if suite.scoring == "checked":  # Its agents were told the verdicts.
            fixed["threshold"] = suite.scale.pass_mark
            fixed["score_range"] = [suite.scale.worst, suite.scale.best]
            fixed |= {f"suite {name}: score": suite.scale.key} if suite.scale.key else {}
        for id, sample in suite.samples.items():
            assert sample.sandbox
            fixed[f"suite {name}: sandbox"] = sample.sandbox.type
            fixed[f"task {name}/{id}"] = _sample_digest(sample)
    for entry in (*experiment.arms, *experiment.suites):
        if file := source_file(entry.name):
            fixed[f"the code in {file.name}"] = _digest(file.read_text(encoding="utf-8"))
    for entry in experiment.arms:
        if file := source_file(entry.loop or ""):
            fixed[f"the code in {file.name}"] = _digest(file.read_text(encoding="utf-8"))
    if experiment.shard:
        # Pairs are dealt to shards in turn, so another list of tasks would deal them anew.
        fixed["the sharded list of tasks"] = _digest([entry.tasks for entry in experiment.suites])
    prompts = prompt_hashes([short_name(entry.name) for entry in experiment.arms])
    fixed |= {f"prompt {name}": digest for name, digest in prompts.items()}
    return {key: _text(value) for key, value in fixed.items()}


def _sample_digest(sample: Sample) -> str:
    text = sample.input if isinstance(sample.input, str) else [m.text for m in sample.input]
    given = {**(sample.files or {}), "the set-up script": sample.setup or ""}
    files = {name: _content(value) for name, value in given.items()}
    return _digest([text, sample.target, sample.metadata, files, *(sample.choices or ())])


def _content(value: str) -> str:
    """A sample's file is given as its text, or as a path, which may differ between hosts."""
    if not os.path.exists(value):  # noqa: PTH110 (Path.exists raises on long text)
        return value
    hashed = sha256()
    for file in sorted(filter(Path.is_file, [Path(value), *Path(value).rglob("*")])):
        with file.open("rb") as stream:
            hashed.update(file_digest(stream, "sha256").digest())
    return hashed.hexdigest()


def _common_settings(experiment: Experiment) -> dict[str, Any]:
    unused = {"attempts"} if all(each.scoring == "final" for each in experiment.suites) else set()
    return experiment.model_dump(mode="json", exclude=_FREE_TO_CHANGE | unused)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _ABSENT if value in (None, {}) else value if isinstance(value, str) else _json(value)


def _digest(value: object) -> str:
    return sha256(_json(value).encode()).hexdigest()[:12]


def _json(value: object, *, sort: bool = True) -> str:
    return json.dumps(value, sort_keys=sort, default=str)
