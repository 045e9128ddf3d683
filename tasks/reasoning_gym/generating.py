"""The only code that imports reasoning-gym. `library.py` runs it as a process of its own.

It reads a JSON list of requests, and writes a line of JSON for each. A request that uses up its
CPU time kills the process, since the library's scorers catch every exception.
"""

import json
import random
import signal
import sys
from contextlib import redirect_stdout
from dataclasses import fields, replace
from typing import Any

import numpy as np
from reasoning_gym.coaching.base_curriculum import DefaultCurriculumContext, RangeAttributeMode
from reasoning_gym.dataset import ProceduralDataset
from reasoning_gym.factory import DATASETS, create_curriculum, has_curriculum


class BadSetting(Exception):
    pass


def _config(generator: str, difficulty: int | None, settings: dict[str, Any]) -> Any:
    config = DATASETS[generator][1]() if difficulty is None else _at_level(generator, difficulty)
    known = [field.name for field in fields(config) if field.name not in ("seed", "size")]
    for key in settings.keys() - known:
        raise BadSetting(f"it has no setting {key!r}. It has {', '.join(known) or 'none'}")
    return replace(config, **settings)


def _at_level(generator: str, level: int) -> Any:
    if not has_curriculum(generator):
        raise BadSetting("it has no levels, so leave out `difficulty`")
    curriculum: Any = create_curriculum(generator)
    top = max(len(attribute.levels) for attribute in curriculum.attributes.values()) - 1
    if level > top:
        raise BadSetting(f"its difficulty goes from 0 to {top}")
    curriculum.set_global_level(level)
    # By default a level would also hold the problems of all the levels below it.
    context = DefaultCurriculumContext(mode=RangeAttributeMode.UPPER_BOUND)
    return curriculum.generate_configuration(context=context)


def _dataset(
    generator: str, difficulty: int | None, settings: dict[str, Any], seed: int
) -> ProceduralDataset:
    random.seed(seed)  # A few generators draw from the global ones.
    np.random.seed(seed)
    config = replace(_config(generator, difficulty, settings), seed=seed, size=1)
    config.validate()
    return DATASETS[generator][0](config=config)


def _reply(request: dict[str, Any]) -> dict[str, Any]:
    try:
        dataset = _dataset(**request["recipe"])
        entry = dataset[0]
    except BadSetting as error:
        return {"error": str(error)}
    except Exception as error:
        return {"error": f"the library can't make it ({type(error).__name__}: {error})"}
    if "answer" not in request:
        facts = {key: entry["metadata"][key] for key in request["facts"]}
        return {"question": entry["question"], "answer": entry["answer"], "facts": facts}
    try:
        return {"is_right": bool(dataset.score_answer(request["answer"], entry) == 1)}
    except Exception:
        return {"is_right": False}


def main() -> None:
    for request in json.load(sys.stdin):
        signal.setitimer(signal.ITIMER_PROF, request["seconds"])
        with redirect_stdout(sys.stderr):  # Some generators print.
            reply = _reply(request)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(reply), flush=True)
        if "error" in reply:
            return


if __name__ == "__main__":
    main()
