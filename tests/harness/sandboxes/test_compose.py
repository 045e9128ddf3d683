import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from inspect_ai.util import parse_compose_yaml
from inspect_ai.util._sandbox.docker.config import COMPOSE_GENERIC_YAML

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.sandboxes.compose import Compose, Service
from cairn_eval.harness.sandboxes.compose_files import read_compose
from cairn_eval.harness.sandboxes.configs import DockerConfig
from cairn_eval.harness.sandboxes.docker.blueprint import Blueprint


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("compose") / "compose.yaml"

    def read(service, metadata=None, **top):
        file.write_text(yaml.safe_dump({"services": {"default": {"image": "x"} | service}} | top))
        return read_compose(file, metadata or {})

    return read


@pytest.mark.parametrize(
    "service",
    [
        {"privileged": True},
        {"pid": "host"},
        {"devices": ["/dev/kvm"]},
        {"network_mode": "host"},
        {"cap_add": ["NET_ADMIN"]},
        {"security_opt": ["seccomp=unconfined"]},
        {"extra_hosts": ["host:nowhere"]},
        {"env_file": "absent.env"},
        {"deploy": {"replicas": 2}},
        {"mem_limit": "lots"},
        {"healthcheck": {"interval": 5}},
        {"command": "echo 'open"},
    ],
    ids=lambda service: next(iter(service)),
)
def test_what_is_unsupported_or_malformed_is_refused_by_name(read, service):
    with pytest.raises(Refusal, match=rf"compose.yaml: services.default.{next(iter(service))}"):
        read(service)


@pytest.mark.parametrize("section", ["networks", "volumes"])
def test_nothing_external_can_be_joined(read, section):
    with pytest.raises(Refusal, match=f"{section}.shared.external"):
        read({}, **{section: {"shared": {"external": True}}})


def test_dependencies_must_exist_and_not_go_in_a_circle(read):
    with pytest.raises(Refusal, match="'db', which is not a service"):
        read({"depends_on": ["db"]})
    with pytest.raises(Refusal, match="circle"):
        read({"depends_on": ["default"]})


def test_the_agents_service_is_marked_or_named_or_alone(read):
    plain = {"image": "x"}
    assert read({}, services={"a": plain}).agent == "a"
    assert read({}, services={"a": plain, "default": plain}).agent == "default"
    assert read({}, services={"default": plain, "b": plain | {"x-default": True}}).agent == "b"
    with pytest.raises(Refusal, match="name the agent's service"):
        read({}, services={"a": plain, "b": plain})


def test_variables_come_from_the_sample_and_never_from_the_host(read, monkeypatch):
    monkeypatch.setenv("KEY", "secret")
    entries = ["KEY", "A=${KEY:-none}", "B=$$KEY", "C=${SAMPLE_METADATA_MY_PORT}"]
    compose = read({"environment": entries}, {"my port": 80})
    assert compose.services["default"].environment == {"A": "none", "B": "$KEY", "C": "80"}
    with pytest.raises(Refusal, match=r"uses \$KEY, but the host's variables"):
        read({"environment": {"A": "$KEY"}})


def test_an_included_files_paths_are_relative_to_its_own_folder(tmp_path):
    files = {
        "task/compose.yaml": "include: [../db/a.yaml, {path: ../db/b.yaml}]\n"
        "services: {default: {image: x, depends_on: [db]}, debug: {image: x, profiles: [debug]}}",
        "db/a.yaml": "services: {db: {build: ., env_file: db.env}}",
        "db/b.yaml": "include: [a.yaml]",
        "db/db.env": "NAME=main",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    services = read_compose(tmp_path / "task/compose.yaml", {}).services
    assert {name: each.folder.name for name, each in services.items()} == {
        "default": "task",
        "db": "db",
    }
    assert services["db"].environment == {"NAME": "main"}

    for text, message in [
        ("include: [../task/compose.yaml]", "includes itself"),
        ("services: {default: {image: y}}", "also defines the service 'default'"),
        ("services: {other: {image: y, privileged: true}}", "b.yaml: services.other.privileged"),
    ]:
        (tmp_path / "db/b.yaml").write_text(text)
        with pytest.raises(Refusal, match=message):
            read_compose(tmp_path / "task/compose.yaml", {})


def test_an_env_file_is_the_tasks_own_and_never_draws_on_the_host(tmp_path, monkeypatch):
    def environment(env_file):
        service = {"image": "x", "env_file": env_file, "environment": {"A": "stated"}}
        (tmp_path / "compose.yaml").write_text(yaml.safe_dump({"services": {"default": service}}))
        return read_compose(tmp_path / "compose.yaml", {}).services["default"].environment

    monkeypatch.setenv("KEY", "secret")
    lines = ["# note", "A=1", "export B = ${A}/${KEY:-none}", "C='$KEY'", 'D="a b" # note', "KEY"]
    (tmp_path / "a.env").write_text("\r\n".join(lines), encoding="utf-8-sig")
    given = environment(["a.env", {"path": "absent", "required": False}])
    assert given == {"A": "stated", "B": "1/none", "C": "$KEY", "D": "a b"}
    (tmp_path / "link").symlink_to(__file__)
    for outside in ("../a.env", "link"):
        with pytest.raises(Refusal, match="is outside"):
            environment(outside)


def test_extra_hosts_never_name_the_host(read):
    hosts = ["a:127.0.0.1", "b=[::1]", "c:::1", "outside:host-gateway"]
    given = read({"extra_hosts": hosts}).services["default"].extra_hosts
    assert {name: str(address) for name, address in given.items()} == {
        "a": "127.0.0.1",
        "b": "::1",
        "c": "::1",
    }


def test_a_task_that_names_no_image_gets_the_one_that_inspect_would_give(monkeypatch):
    monkeypatch.delenv("CAIRN_BASE_IMAGE", raising=False)
    ours = Blueprint.read(DockerConfig.of(None), {}).compose.services["default"]
    assert ours.image == yaml.safe_load(COMPOSE_GENERIC_YAML)["services"]["default"]["image"]


def test_a_file_and_inspects_reading_of_it_mean_the_same(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "compose.yaml"
    file.write_text("""
x-limits: &limits {mem_limit: 0.5gb, cpus: 1.5}
services:
  default: {<<: *limits, build: ., x-local: true, restart: no, command: sh -c 'a b', expose: [80]}
  db: {image: db, healthcheck: {test: ok, interval: 1m30s}, volumes: ["data:/data:ro"]}
volumes: {data: }
""")
    compose = read_compose(file, {})
    default, db = compose.services.values()
    assert (default.mem_limit, default.restart, default.command) == (
        2**29,
        "no",
        ["sh", "-c", "a b"],
    )
    assert (db.healthcheck.interval, db.volumes[0].read_only) == (90, True)
    theirs = read_compose(parse_compose_yaml(str(file)), {})
    assert theirs.services["db"] == db
    assert theirs.services["default"].model_copy(update={"expose": ["80"]}) == default


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("a1:./$ {}'=-", max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ax-"), inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(sorted(Service.model_fields)), values, max_size=2))
def test_any_service_is_read_or_refused_and_never_a_crash(read, service):
    try:
        assert isinstance(read(service), Compose)
    except Refusal as refusal:
        assert "compose.yaml" in str(refusal)
