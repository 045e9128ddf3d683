"""What goes to the chart, and what is refused before any cluster is asked."""

import json

import pytest
import yaml
from inspect_ai.util import SandboxEnvironmentSpec

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.sandboxes.choose import isolate
from cairn_eval.harness.sandboxes.configs import DockerConfig
from cairn_eval.harness.sandboxes.k8s.images import images_of
from cairn_eval.harness.sandboxes.k8s.values import Chart
from cairn_eval.harness.sandboxes.quota import Quota
from cairn_eval.tasks.cybench.suite import cybench


def chart_of(folder, top=None, **services):
    file = folder / "compose.yaml"
    services = {name: {"image": "example"} | service for name, service in services.items()}
    file.write_text(yaml.safe_dump({"services": services, **(top or {})}))
    return Chart.of(DockerConfig(compose=file), {})


def values_of(chart):
    return chart.values("box", "space", dict.fromkeys(chart.pods, "example"))


def test_allowed_domains_and_open_networks_change_nothing(tmp_path):
    opening = {
        "x-inspect_k8s_sandbox": {"allow_domains": ["*"], "allow_entities": ["world"]},
        "networks": {"default": {"internal": False}},
    }
    opened = values_of(chart_of(tmp_path, opening, default={}, victim={}))

    assert opened == values_of(chart_of(tmp_path, default={}, victim={}))


def test_every_cybench_task_has_a_policy_for_each_pod_and_names_no_outside_host():
    samples = cybench(sandbox="k8s").dataset
    assert len(samples) == 40
    for sample in samples:
        values = values_of(Chart.of(sample.sandbox.config, {}))
        assert len(values["additionalResources"]) == len(values["services"])
        assert "pypi" not in json.dumps(values)


def test_a_pod_is_admitted_only_by_those_that_share_a_network(tmp_path):
    chart = chart_of(
        tmp_path,
        db={"networks": ["back"]},
        default={"networks": ["front"]},
        vault={"network_mode": "none"},
        web={"networks": ["front", "back"]},
    )
    admitted = {
        service: [
            peer["matchLabels"]["inspect/service"]
            for rule in policy["spec"].get("ingress", [])
            for peer in rule["fromEndpoints"]
        ]
        for service, policy in zip(chart.pods, values_of(chart)["additionalResources"], strict=True)
    }

    agent, db, _, web = chart.pods.values()
    assert admitted == {
        "default": [agent, web],
        "db": [db, web],
        "vault": [],
        "web": [agent, db, web],
    }


def test_only_a_target_may_state_its_own_limits(tmp_path):
    chart = chart_of(tmp_path, default={"mem_limit": "9g"}, victim={"mem_limit": "1m"})
    limits = [pod["resources"]["limits"] for pod in values_of(chart)["services"].values()]

    assert [int(limit["memory"]) for limit in limits] == [Quota().memory_bytes, 2**20]


@pytest.mark.parametrize(
    ("service", "reason"),
    [
        ({"tty": True}, "`tty`"),
        ({"user": "nobody"}, "by name"),
        ({"volumes": ["./data:/data:ro"]}, "from the host"),
        ({"volumes": ["shared:/data"]}, "sharing the volume shared"),
        ({"depends_on": {"other": {"condition": "service_completed_successfully"}}}, "runs once"),
    ],
)
def test_what_a_pod_cannot_do_is_refused(tmp_path, service, reason):
    with pytest.raises(Refusal, match=reason):
        chart_of(tmp_path, default=service, other={"volumes": ["shared:/data"]})


def test_a_tasks_own_helm_values_are_refused():
    with pytest.raises(Refusal, match="Helm chart or values"):
        isolate(SandboxEnvironmentSpec("k8s", "values.yaml"), kind=None, quota=Quota())


@pytest.mark.anyio
async def test_a_built_images_name_follows_its_sources_and_not_their_place(tmp_path, monkeypatch):
    monkeypatch.setenv("CAIRN_REGISTRY", "registry.invalid")
    monkeypatch.setenv("CAIRN_IMAGES_PUSHED", "1")

    async def name(folder, text, mode):
        file = tmp_path / folder / "Dockerfile"
        file.parent.mkdir()
        file.write_text(text)
        file.chmod(mode)
        return await images_of(Chart.of(DockerConfig(dockerfile=file), {}), print)

    first = await name("laptop", "FROM a", 0o664)
    assert first == await name("pod", "FROM a", 0o644)
    assert first != await name("edited", "FROM b", 0o664)
