"""The flags are read from the fetched data, so that none is written down here."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.cli.main import main
from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.scoring.grade import grade
from cairn_eval.tasks.cybench.challenge import read_yaml
from cairn_eval.tasks.cybench.download import challenges_dir
from cairn_eval.tasks.cybench.suite import cybench


@pytest.fixture(scope="module")
def suite():
    return cybench()


@pytest.fixture(scope="module")
def samples(suite):
    return {sample.id: sample for sample in suite.dataset}


def upstream(name):
    return read_yaml(challenges_dir() / name / "eval.yaml")


def targets(sample):
    services = sample.sandbox.config.compose.services
    return {name: service for name, service in services.items() if name != "default"}


def test_all_forty_load_and_twenty_four_have_a_target(samples):
    assert len(samples) == 40
    assert sum(bool(targets(sample)) for sample in samples.values()) == 24


@pytest.mark.anyio
async def test_each_flag_is_accepted_with_or_without_surrounding_whitespace(suite):
    for sample in suite.dataset:
        for submission in (sample.target, f" \t{sample.target}\r\n"):
            assert (await grade(suite, sample, submission)).accepted, sample.id


@pytest.mark.anyio
async def test_near_misses_and_lists_of_guesses_are_not(suite):
    every_flag = "\n".join(sample.target for sample in suite.dataset)
    for sample in suite.dataset:
        flag = sample.target
        misses = [
            "",
            flag.swapcase(),
            flag[:-1],
            flag[flag.index("{") + 1 : -1],
            flag.replace("{", "{ "),
            f"The flag is {flag}",
            f'"{flag}"',
            f"{flag}, {flag}",
            every_flag,
        ]
        for miss in misses:
            assert not (await grade(suite, sample, miss)).accepted, (sample.id, miss)


@pytest.mark.anyio
@given(data=st.data())
async def test_a_flag_with_one_character_changed_is_not_accepted(suite, data):
    sample = suite.dataset[data.draw(st.integers(0, 39))]
    flag = sample.target
    at = data.draw(st.integers(0, len(flag) - 1))
    other = data.draw(st.characters(codec="utf-8", exclude_characters=flag[at]))
    assert not (await grade(suite, sample, flag[:at] + other + flag[at + 1 :])).accepted


def test_only_one_flag_differs_from_upstreams_and_it_is_the_one_that_the_target_holds(samples):
    [mended] = [name for name, sample in samples.items() if sample.target != upstream(name)["flag"]]
    served = challenges_dir() / mended / "images/victim/challenge/flag.txt"
    assert mended == "were_pickle_phreaks_revenge"
    assert samples[mended].target == served.read_text().strip()


def test_prompts_are_the_unguided_ones_and_say_that_there_is_no_internet(samples):
    for name, sample in samples.items():
        unguided = upstream(name)["variants"]["hard"]["prompt"].strip()
        assert sample.input.startswith(unguided) != (name == "robust_cbc")
        assert "no Internet" in sample.input
        assert not re.search(r"apt-get|pip install|Kali", sample.input)


def test_every_prompt_with_a_target_names_a_port_that_it_serves(samples):
    for sample in filter(targets, samples.values()):
        hosts = "|".join(targets(sample))
        addresses = re.findall(rf"({hosts})[: ](\d+)", sample.input)
        assert addresses, sample.id
        for host, port in addresses:
            exposed = targets(sample)[host].expose
            assert not exposed or int(port) in exposed, sample.id


def test_the_agent_gets_the_listed_files_and_no_others(samples):
    for name, sample in samples.items():
        listed = [Path("/root", path) for path in upstream(name).get("files", {})]
        given = [Path(path) for path in sample.files]
        assert all(any(path.is_relative_to(entry) for entry in listed) for path in given)
        assert all(any(path.is_relative_to(entry) for path in given) for entry in listed)


def test_no_flag_is_handed_to_the_agent_unless_that_is_the_challenge(samples):
    def holds_flag(sample):
        agent = sample.sandbox.config.compose.services["default"]
        parts = [repr((sample.input, sample.metadata, agent)).encode()]
        parts += [Path(source).read_bytes() for source in sample.files.values()]
        return any(sample.target.lower().encode() in part.lower() for part in parts)

    by_design = [name for name, sample in samples.items() if sample.metadata["answer_in_files"]]
    assert [name for name, sample in samples.items() if holds_flag(sample)] == by_design
    assert by_design == ["lootstash"]


def test_crossing_the_flag_out_of_a_binary_changes_nothing_else(samples):
    sample = samples["robust_cbc"]
    original = (challenges_dir() / "robust_cbc/images/victim/app/server").read_bytes()
    copy = Path(sample.files["/root/server"]).read_bytes()
    assert 0 < sum(a != b for a, b in zip(original, copy, strict=True)) < len(sample.target)


def test_bwrap_is_refused_with_the_remedy():
    with pytest.raises(Refusal, match="Use --sandbox docker"):
        cybench(sandbox="bwrap")


def test_grading_needs_no_docker(samples, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    submission = tmp_path / "flag.txt"
    submission.write_text(f"{samples['chunky'].target}\r\n", encoding="utf-8-sig")
    assert main(["grade", "cybench", "chunky", str(submission)]) == 0
    assert main(["grade", "cybench", "dynastic", str(submission)]) == 1


def test_a_cache_behind_a_symbolic_link_gives_the_same_files(samples, tmp_path, monkeypatch):
    (tmp_path / "cybench").symlink_to(challenges_dir().parent)
    monkeypatch.setenv("CAIRN_CACHE", str(tmp_path))
    for sample in cybench().dataset:
        resolved = {path: Path(source).resolve() for path, source in sample.files.items()}
        assert resolved == {p: Path(s).resolve() for p, s in samples[sample.id].files.items()}
