"""Which runs may stand in one report, and what they have in common."""

from collections.abc import Sequence

import pandas as pd

from ...harness.errors import Refusal
from ...harness.record.columns import ScoreRange
from .models import roles_of
from .records import Records

MOST_ARMS = 30
MOST_SUITES = 100

_ROUNDING = 1e-3


def shared_epochs(runs: pd.DataFrame) -> int:
    """The most that any two arms have."""
    return int(runs.groupby(["arm", "suite", "task"]).size().groupby("arm").max().nlargest(2).min())


def score_scale(runs: pd.DataFrame, records: Records, given: ScoreRange | None) -> ScoreRange:
    """The one given, or the experiment's, or else 0 to 1 and as far beyond as the scores go."""
    if not given and len(records.scales) > 1:
        raise Refusal("These experiments have different score ranges. Report on each by itself.")
    scored = runs[(runs["excluded"] == "") & runs["score"].notna()]
    scale = given or next(iter(records.scales), None)
    if scale is None:
        return min([0.0, *scored["score"]]), max([1.0, *scored["score"]])
    shares = (scored["score"] - scale[0]) / (scale[1] - scale[0])
    for _, run in scored[~shares.between(-_ROUNDING, 1 + _ROUNDING)][:1].iterrows():
        raise Refusal(
            f"{run['where']}: the score {run['score']:g} is not between {scale[0]:g} and "
            f"{scale[1]:g}. Give its scale with --score-range WORST,BEST."
        )
    return scale


def one_population(runs: pd.DataFrame, model: str | None, records: Records) -> pd.DataFrame:
    if model is not None:
        if model not in set(runs["model"]):
            raise Refusal(f"No run has the model {model!r}. The table has {_list(runs['model'])}.")
        runs = runs[runs["model"] == model]
    # Arms have different models only where someone chose that: in an experiment, by role or by log.
    by_arm = records.arms_chose_models or runs["from_log"].all()
    by_arm = by_arm or any(len(roles_of(cast)) > 1 for cast in runs["model"].unique())
    alike = [each for _, each in runs.groupby("arm")] if by_arm else [runs]
    for column, group in [("source", runs), *(("model", each) for each in alike)]:
        kinds = group.drop_duplicates(column)
        if len(kinds) > 1:
            one, other = (
                f"{run[column] or 'empty'} ({run['where']})" for _, run in kinds[:2].iterrows()
            )
            raise Refusal(
                f"Runs of a different {column} are never pooled, and these have both {one} and "
                f"{other}. Report on each by itself; --model picks one model from a table."
            )
    for column, most in (("arm", MOST_ARMS), ("suite", MOST_SUITES)):
        if (count := runs[column].nunique()) > most:
            raise Refusal(f"The table has {count} {column}s. One report takes at most {most}.")
    return runs


def choose_baseline(arms: Sequence[str], wanted: str, first: str | None) -> str:
    """`wanted`, in any case. Failing `direct`: the only arm, or variant of Direct, or `first`."""
    matches = [arm for arm in arms if arm.casefold() == wanted.casefold()]
    if not matches and wanted == "direct":
        matches = [arm for arm in arms if len(arms) == 1 or arm.casefold().startswith(wanted)]
        if len(matches) != 1 and first in arms:
            return str(first)
    if len(matches) != 1:
        raise Refusal(f"No arm is named {wanted!r}. Choose --baseline from {', '.join(arms)}.")
    return matches[0]


def _list(names: pd.Series) -> str:
    return ", ".join(name or "none named" for name in names.unique()[:10])
