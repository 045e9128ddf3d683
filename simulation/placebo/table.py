"""The benchmark's results in Markdown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from .benchmark import Result
from .checks import Finding, scored
from .trial import Trial


def markdown(results: Sequence[Result]) -> str:
    """The table of results, and then each finding."""
    arms = results[0].trial.labels
    heading = f"Runs solved (simulated), with seed {results[0].trial.world.seed}:"
    rows = [
        ["World", *arms, "Checks"],
        ["---"] * (len(arms) + 2),
        *(
            [f"`{trial.world.name}`", *(_cell(trial, arm) for arm in arms), verdict(findings)]
            for trial, findings in results
        ),
    ]
    table = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    listed = [line for result in results for line in _list_items(result)]
    return "\n".join([heading, "", *table, "", *listed]).strip()


def verdict(findings: Sequence[Finding]) -> str:
    failed = dict.fromkeys(finding.check for finding in findings)
    return f"FAIL: {', '.join(failed)}" if failed else "pass"


def _list_items(result: Result) -> Iterator[str]:
    """One for each thing that is wrong, with the arms in which it is."""
    arms: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for check, arm, text in result.findings:
        arms[check, text][arm] += 1
    for (check, text), counts in arms.items():
        names = [
            arm if n == 1 else f"{arm} ({n} times)" for arm, n in sorted(counts.items()) if arm
        ]
        subject = f"{', '.join(names)}: " if names else ""
        yield f"- `{result.trial.world.name}`, {check}: {subject}{text}"


def _cell(trial: Trial, arm: str) -> str:
    """Solved runs out of those that count, and then those that don't."""
    solved = scored(trial, arm)
    statuses = [row.status for row, _ in trial.runs if row.arm == arm]
    unscored = [f"{statuses.count(s)} {s}" for s in ("refused", "error") if s in statuses]
    counted = [f"{sum(solved.values())}/{len(solved)}"] if solved else []
    return ", ".join([*counted, *unscored]) or "not run"
