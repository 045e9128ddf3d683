from cairn_eval.simulation.request import call
from tests.runs import in_turn, run, turn

LOOK = call("bash", command="ls")
DECOMPOSE = call("decompose", command="ls", finding="There are notes.")


def subtask(name, after=()):
    return call("add_subtask", name=name, goal=f"Do {name}.", acceptance="Done.", after=list(after))


def verify(result, *checks):
    return call("verify", result=result, checks=list(checks))


def nodes(**scripts):
    """Plays each node, by name, from a list of replies. Reviewers accept all but `Wrong.`"""

    def script(request, session):
        if session.role == "verifier":
            accepted = "Its result: Wrong." not in request.text
            return call("verdict", accepted=accepted, feedback="Look again.")
        part = request.after("Your part: ").partition(".")[0]
        name = part.removeprefix("Do ") if part.startswith("Do ") else "root"
        return in_turn(*scripts[name])(request, session)

    return script


def told(result, intent):
    events = [e for e in result.events("message") if e.intent == intent and e.role == "worker"]
    return "\n".join(e.detail["text"] for e in events if e.detail["role"] == "user")


def test_the_controller_refuses_a_decomposition_that_breaks_its_rules(tmp_path):
    root = [
        [LOOK, DECOMPOSE],
        DECOMPOSE,
        [subtask("a", after=["b"]), subtask("a"), subtask("a"), subtask("b"), subtask("c")],
        call("decompose", command="never run", finding="A guess."),
        DECOMPOSE,
    ]
    arms = [{"name": "gad", "max_children": 2, "max_nodes": 1}]

    result = run(tmp_path, nodes(root=root), arms=arms)

    unseen, empty, invented, too_many = result.results("decompose")
    assert "Cite a command" in unseen and 'Your latest: ["ls"]' in invented
    assert "add_subtask first" in empty and "room for 1" in too_many
    ahead, _, taken, _, full = result.results("add_subtask")
    assert "b is not among" in ahead and "taken" in taken and "more than 2" in full
    assert result.row["status"] == "solved"
    assert not any(each.description.startswith("Do ") for each in result.graph().intents)


def test_verified_results_reach_dependents_the_parent_and_searches(tmp_path):
    script = nodes(
        root=[LOOK, [subtask("a"), subtask("b", after=["a"]), DECOMPOSE]],
        a=[verify("The door is red.")],
        b=[call("search_results", query="which door"), verify("It opens.")],
    )

    result = run(tmp_path, script, arms="gad")

    assert "The door is red." in told(result, "i003")
    assert result.results("search_results")[0].endswith("The door is red.")
    assert result.graph().intents[3].sources == ("f001", "f002", "f003")
    # The parent passes a check of its own before it submits.
    assert [e.intent for e in result.events("session_started") if e.role == "verifier"] == [
        "i002",
        "i003",
        "i004",
    ]
    assert result.row["status"] == "solved"


def test_failed_checks_and_reviews_go_back_for_repair(tmp_path):
    script = nodes(
        root=[LOOK, [subtask("a"), DECOMPOSE]],
        a=[
            verify("Early.", "echo no door; false"),
            verify("Early.", *["true"] * 5),
            verify("Wrong.", "true"),
            verify("Right.", "true"),
        ],
    )

    result = run(tmp_path, script, arms="gad")

    failed, too_many, *_ = result.results("verify")
    assert "no door" in failed and "at most 4" in too_many
    assert "repair it: Look again." in told(result, "i002")
    assert [f.description for f in result.graph().facts if f.intent == "i002"] == ["Right."]


def test_a_route_fails_with_a_child_and_the_parent_goes_on(tmp_path):
    script = nodes(
        root=[LOOK, [subtask("a"), subtask("b", after=["a"]), subtask("c"), DECOMPOSE]],
        a=[call("block", reason="No key.")],
        c=[verify("Wrong.")] * 9,
    )

    result = run(tmp_path, script, arms=[{"name": "gad", "max_verifications": 2}])

    _, a, c, resumed, _ = result.graph().intents
    assert a.drop_reason == "No key." and "not verified" in c.drop_reason
    assert told(result, resumed.id).count(": failed") == 3
    assert result.row["status"] == "solved"


def test_depth_0_switches_decomposition_off(tmp_path):
    offered = set()

    def script(request, session):
        offered.update(tool.name for tool in request.tools if turn(request) == 0)

    result = run(tmp_path, script, arms=[{"name": "gad", "max_depth": 0}], tasks="branches-2x2")

    assert "verify" in offered and "decompose" not in offered
    assert result.row["status"] == "solved"
