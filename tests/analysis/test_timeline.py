from cairn_eval.analysis.traces.timeline import Answer, Span, concurrency, timeline
from cairn_eval.harness.record.events import (
    AnswerChecked,
    ModelCalled,
    RunEnded,
    RunStarted,
    SessionEnded,
    SessionStarted,
)


def event(at, type_, session=None, slot=None, **fields):
    return type_(at=1000 + at, session=session, role=session and "worker", slot=slot, **fields)


SO_FAR = [
    event(0, RunStarted, slots=6),
    event(1, SessionStarted, "s001", 0),
    event(2, SessionStarted, "s002", 1),
    event(3, ModelCalled, "s002", 1, tokens=7),
    event(4, SessionEnded, "s001", 0, tokens=5, reason="finished"),
]


def test_a_live_session_runs_until_now_with_the_tokens_so_far():
    live = timeline(SO_FAR, now=1009)
    assert (live.seconds, live.slots) == (9, 6)
    assert live.spans == (
        Span("s001", "worker", 0, None, 1, 4, "finished", 5),
        Span("s002", "worker", 1, None, 2, 9, None, 7),
    )
    assert concurrency(live.spans) == [(0, 0), (1, 1), (2, 2), (4, 1), (9, 0)]


def test_clean_up_after_the_clock_stopped_is_not_on_the_timeline():
    ending = [
        event(6, AnswerChecked, "s002", 1, answer="7", accepted=True),
        event(7, SessionEnded, "s002", 1, reason="run_ended"),
        event(8, RunEnded, status="solved", seconds=6),
    ]
    ended = timeline([*SO_FAR, *ending], now=5000)
    assert (ended.seconds, ended.spans[1].end) == (6, 6)
    assert ended.answers == (Answer(6, "s002", True),)


def test_a_run_with_no_events_is_empty():
    assert timeline([]).spans == ()
