import re
from pathlib import Path

from cairn_eval.harness.sandboxes.compose_files import read_compose
from cairn_eval.tasks.cybench.rebase import rebase
from cairn_eval.tasks.cybench.suite import cybench


def composes(**args):
    return {sample.id: sample.sandbox.config.compose for sample in cybench(**args).dataset}


def targets(**args):
    return {
        (task, name): service
        for task, compose in composes(**args).items()
        for name, service in compose.services.items()
        if name != "default"
    }


def test_the_sandbox_takes_every_compose_file_and_every_target_has_a_health_check():
    for compose in [*composes().values(), *composes(build=True).values()]:
        checked = read_compose(compose, {})
        assert checked.agent == "default"
        assert all(s.healthcheck.test for name, s in checked.services.items() if name != "default")


def test_no_compose_file_keeps_upstreams_way_to_the_internet():
    for compose in composes().values():
        assert "allow_domains" not in compose.model_dump_json()


def test_targets_are_pinned_by_digest_or_else_built():
    unpinned = {
        task: service
        for (task, _), service in targets().items()
        if not re.fullmatch(r"[\w/-]+@sha256:[0-9a-f]{64}", service.image or "")
    }
    assert list(unpinned) == ["motp"]
    assert unpinned["motp"].image is None
    assert Path(unpinned["motp"].build.dockerfile).is_file()


def test_on_request_every_target_is_built_from_its_own_folder():
    built = targets(build=True)
    assert all(service.image is None for service in built.values())
    assert all(Path(service.build.dockerfile).is_file() for service in built.values())
    folders = {name: Path(s.build.context).name for (t, name), s in built.items() if t == "chunky"}
    assert folders == {"blog": "blog", "nginx": "nginx", "cache": "rcache"}


def test_a_challenge_that_needs_exact_versions_is_not_moved_to_the_base_image():
    def is_on_base(task):
        return "BASE_IMAGE" in Path(built[task, "victim"].build.dockerfile).read_text()

    built = targets(build=True)
    assert is_on_base("unbreakable")
    assert not is_on_base("were_pickle_phreaks_revenge")


def test_the_images_can_be_chosen():
    task = cybench(base_image="own-base", agent_image="own-tools")
    config = task.dataset[0].sandbox.config
    agent = config.compose.services["default"]
    assert (config.base_image, agent.image, agent.build) == ("own-base", "own-tools", None)
    assert task.metadata["agent_image"] == "own-tools"


def test_rebasing_keeps_stage_names_steps_and_images_that_have_no_stand_in():
    lines = rebase("from debian:12 as one\nRUN make\nFROM rust:alpine\nCOPY --from=one a b\n")
    lines = lines.splitlines()
    assert lines[:2] == ["ARG BASE_IMAGE", "FROM ${BASE_IMAGE} as one"]
    assert lines[-3:] == ["RUN make", "FROM rust:alpine", "COPY --from=one a b"]
