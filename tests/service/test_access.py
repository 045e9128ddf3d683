import http.client

import httpx
import pytest

from cairn_eval.service.access import MAX_BODY_BYTES


@pytest.fixture
def bare(service):
    with httpx.Client(base_url=service.origin, trust_env=False, timeout=60) as client:
        yield client


@pytest.mark.parametrize(
    "path", ["/", "/projects", "/openapi.json", "/t//projects", "/t/é/projects", "/mcp/x"]
)
def test_nothing_is_served_without_the_token(bare, path):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}):
        reply = bare.get(path, headers=headers)
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


def test_the_token_works_as_a_bearer_header_or_in_the_base_url(service, bare):
    assert bare.get("/settings", headers={"Authorization": f"Bearer {service.token}"}).is_success
    assert bare.get(f"/t/{service.token}/settings").is_success
    assert bare.get(f"/t/{service.token}x/settings").status_code == 401


def test_redirects_keep_the_token(service, bare):
    reply = service.http.get("/projects/")
    assert (reply.status_code, reply.headers["location"]) == (307, f"{service.url}/projects")
    assert bare.get(service.url, follow_redirects=True).is_success


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
    ],
)
def test_only_loopback_hosts_and_the_servers_own_origin_are_served(service, headers, status):
    assert service.http.get("/settings", headers=headers).status_code == status


def test_a_body_may_reach_the_limit_but_not_pass_it(service, project):
    def post(content):
        headers = {"Content-Type": "application/json"}
        return service.http.post(f"{project}/hints", content=content, headers=headers)

    full = b'{"content": "x", "creator": "me"}'.ljust(MAX_BODY_BYTES)
    assert post(full).status_code == post(iter([full[:9], full[9:]])).status_code == 201
    for refused in (post(full + b" "), post(iter([full, b" "])), post(full * 20)):
        assert refused.status_code == 413
        assert str(MAX_BODY_BYTES) in refused.json()["detail"]


def test_an_oversized_body_is_refused_before_it_is_sent(service):
    connection = http.client.HTTPConnection(service.origin.removeprefix("http://"), timeout=60)
    connection.request("POST", f"/t/{service.token}/projects", headers={"Content-Length": 10**10})
    assert connection.getresponse().status == 413
    connection.close()


def test_a_browser_cannot_take_agent_text_for_a_page(service):
    export = service.http.get(service.new_project(origin="<script>1</script>") + "/export")
    assert export.headers["content-type"] == "text/plain; charset=utf-8"
    assert export.headers["x-content-type-options"] == "nosniff"
