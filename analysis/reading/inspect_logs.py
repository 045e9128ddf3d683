"""Turns the logs of plain `inspect eval` into runs. Importing this takes seconds, for Inspect."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inspect_ai.log import (
    EvalLog,
    EvalSampleSummary,
    read_eval_log,
    read_eval_log_sample_summaries,
)
from inspect_ai.scorer import value_to_float

from ...harness.errors import Refusal
from ...harness.experiment.plan import SCRIPTED_MODELS
from ...harness.record.columns import ScoreRange, Values

_END_REASONS = {"time": "cutoff", "working": "cutoff", "token": "token_cap", "cost": "cost_cap"}
_WORDS = {"c", "i", "p", "n", "yes", "no", "true", "false"}
_to_float = value_to_float()


@dataclass(frozen=True)
class _Log:
    arm: str
    file: Path
    header: EvalLog
    samples: list[EvalSampleSummary]


def log_runs(
    named: Sequence[tuple[str, Path]], score: str | None, scale: ScoreRange | None
) -> list[Values]:
    """A run for each sample of each arm's logs. It is solved if it has the best of `scale`."""
    logs = [_read(arm, file) for arm, path in named for file in _files(path)]
    # One log an arm is one comparison, though each arm's task may have a name of its own.
    is_one_suite = len({log.arm for log in logs}) == len(logs)
    runs, targets = [], {}
    for log in logs:
        suite = (logs[0] if is_one_suite else log).header.eval.task
        key = _choose_score(log, score)
        for sample in log.samples:
            other, target = targets.setdefault((suite, str(sample.id)), (log.file, sample.target))
            if target != sample.target:
                raise Refusal(
                    f"Sample {sample.id} has one target in {other} and another in {log.file}, so "
                    "they are not the same task. Give logs of one dataset, with the same ids."
                )
            runs.append({"suite": suite, **_run(log, sample, key, scale)})
    return runs


def _files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.eval")) if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise Refusal(f"There is no Inspect log at {path}.")
    return files


def _read(arm: str, file: Path) -> _Log:
    try:
        header = read_eval_log(file.absolute(), header_only=True)
        samples = read_eval_log_sample_summaries(file.absolute())
    except Exception as error:  # Inspect has no one error for a file that is not its log.
        why = " ".join(str(error).split())[:100]
        raise Refusal(f"{file} can't be read as an Inspect log: {why}") from None
    if not samples:
        raise Refusal(f"{file} has no samples.")
    return _Log(arm, file, header, samples)


def _scores(sample: EvalSampleSummary) -> Iterator[tuple[str, Any]]:
    for scorer, score in (sample.scores or {}).items():
        if isinstance(score.value, Mapping):
            yield from ((f"{scorer}.{key}", value) for key, value in score.value.items())
        else:
            yield scorer, score.value


def _choose_score(log: _Log, wanted: str | None) -> str:
    keys = list(dict.fromkeys(key for sample in log.samples for key, _ in _scores(sample)))
    if not keys:
        raise Refusal(f"{log.file} has no scores. Run `inspect score` on it first.")
    matches = [key for key in keys if wanted in (None, key, key.partition(".")[2])]
    if len(matches) != 1:
        raise Refusal(f"{log.file} has the scores {', '.join(keys)}. Choose one with --score.")
    return matches[0]


def _number(value: Any, where: str) -> float:
    if isinstance(value, str) and value.lower() in _WORDS:
        return _to_float(value.upper() if len(value) == 1 else value)
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError):
        raise Refusal(f"{where}: the score {str(value)[:40]!r} is not a number.") from None


def _run(log: _Log, sample: EvalSampleSummary, key: str, scale: ScoreRange | None) -> Values:
    spec, where = log.header.eval, f"{log.file}, sample {sample.id}"
    score = _number(dict(_scores(sample)).get(key), where)
    worst, best = scale or (0, 1)
    if score < min(worst, best) or score > max(worst, best):
        raise Refusal(
            f"{where}: the score {score:g} is not between {worst:g} and {best:g}. Give its scale, "
            "as in --score-range 1,10."
        )
    end_reason = _END_REASONS.get(sample.limit or "", "")
    if sample.error or math.isnan(score):
        status = "error"
    elif score == best:
        status, end_reason = "solved", ""
    else:
        status = "timeout" if end_reason == "cutoff" else "unsolved"
    total, working = sample.total_time, sample.working_time
    values = {
        "task": str(sample.id),
        "arm": log.arm,
        "epoch": sample.epoch,
        "status": status,
        "end_reason": end_reason,
        "score": score,
        "seconds": total,
        "lost_seconds": max(total - working, 0) if total and working else None,
        "cutoff_seconds": spec.config.time_limit or spec.config.working_limit,
        "model": spec.model,
        "source": "simulated" if spec.model.startswith(SCRIPTED_MODELS) else "measured",
        "started_at": sample.started_at,
        "retries": sample.retries,
        "where": where,
        "from_log": True,
        **_spending(sample),
    }
    return {name: value for name, value in values.items() if value is not None}


def _spending(sample: EvalSampleSummary) -> Values:
    """Of every model but the grader, which is no part of the arm."""
    used, grader = list(sample.model_usage.values()), sample.role_usage.get("grader")
    if not used:
        return {}
    is_priced = all(usage.total_cost is not None for usage in used)
    cost = sum(usage.total_cost or 0 for usage in used) - ((grader and grader.total_cost) or 0)
    tokens = sum(usage.total_tokens for usage in used) - (grader.total_tokens if grader else 0)
    return {"total_tokens": tokens, "cost_usd": max(cost, 0) if is_priced else None}
