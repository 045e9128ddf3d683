"""The control that separates coordination from merely running several agents."""

import anyio

from ..harness.arm import arm
from ..harness.run import Run
from ..harness.sandboxes.shell import Shell
from ..harness.templates import Prompts
from .notices import Notices

FOLDER = "/tmp/cairn/racer"
COPY_MEGABYTES = 64
"""Task files up to this size are copied for each racer. Larger ones would fill the run's quota."""

_MAKE_FOLDERS = """shopt -s dotglob nullglob
[ "$PWD" != / ] && [ "$(du -sxm . | cut -f1)" -le {megabytes} ] && small=1
for folder in {folders}; do
  mkdir -p $folder || exit 1
  if [ "$small" ]; then cp -a . $folder; else ln -s "$PWD"/* $folder; fi
done
exit 0  # A file that it may not read is left out, as it is out of Direct's reach too."""

_prompts = Prompts(__file__)


@arm
async def race(run: Run) -> None:
    """One Direct in each slot, each in a folder of its own. The first accepted answer wins."""
    notices = Notices(run)
    folders = [f"{FOLDER}-{number + 1}" for number in range(run.limits.slots)]
    script = _MAKE_FOLDERS.format(megabytes=COPY_MEGABYTES, folders=" ".join(folders))
    made = await Shell("race").run(script, timeout=run.limits.cutoff, max_bytes=1000)
    if made.exit_code and not made.timed_out:
        raise OSError(f"The racers' folders can't be made: {made.output.strip()}")

    async def racer(folder: str) -> None:
        while True:
            async with run.session("direct", folder=folder) as session:
                notices.catch_up(session)
                await session.work(_prompts.render("race", folder=folder))

    async with anyio.create_task_group() as racers:
        for folder in folders:
            racers.start_soon(racer, folder)
