"""How images reach the cluster: it pulls them, so those that we build go to a registry first."""

import os
import stat
from functools import cache
from pathlib import Path

import anyio

from ...errors import Refusal
from ..compose import Build, Service
from ..docker.engine import call, engine
from ..docker.images import build_digest, obtain_image
from ..installer import Progress, install
from .values import Chart

_pushed: set[str] = set()


async def images_of(chart: Chart, progress: Progress) -> dict[str, str]:
    """The name by which the cluster pulls each service's image, once that is built and pushed."""
    names = {}
    for key, service in chart.blueprint.compose.services.items():
        if not service.build:
            names[key] = str(service.image)
            continue
        name = names[key] = await _name(service, service.build, chart)
        if name not in _pushed and os.environ.get("CAIRN_IMAGES_PUSHED") != "1":
            image = await obtain_image(service, chart.base_image, progress)
            await call(engine().api.tag, image["Id"], *name.rsplit(":", 1))
            progress(f"Pushing {name}")
            failure = f"Could not push {name}. Check $CAIRN_REGISTRY, and `docker login`."
            await install(["docker", "push", "--", name], progress, failure)
            _pushed.add(name)
    return names


async def _name(service: Service, build: Build, chart: Chart) -> str:
    """Made from the sources alone, so that a Job's pod, which has no Docker, finds the same."""
    registry = os.environ.get("CAIRN_REGISTRY", "").rstrip("/")
    if not registry:
        raise Refusal(
            "This task's images are built here, and the cluster can't see them. "
            "Set CAIRN_REGISTRY=HOST/PATH to a registry that you can push to and it can pull from."
        )
    context = service.folder / build.context
    dockerfile = context / build.dockerfile
    if not dockerfile.is_file():
        raise Refusal(f"There is no Dockerfile at {dockerfile}.")
    recipe = repr((build.args, build.target, service.platform, chart.base_image))
    digest = await anyio.to_thread.run_sync(_digest, recipe, context, dockerfile)
    return f"{registry}/cairn-built:{digest}"


@cache
def _digest(recipe: str, context: Path, dockerfile: Path) -> str:
    # The other bits of a file's mode depend on each machine's umask.
    return build_digest(recipe, context, dockerfile, mode_bits=stat.S_IXUSR)
