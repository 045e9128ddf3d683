import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.inputs.cells import guard, unguard
from cairn_eval.harness.limits import Limits
from cairn_eval.harness.quantities import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("1.5h", 5400), ("1H 30Min", 5400), ("5 hours", 18000), ("250ms", 0.25)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["5x", "h", "-5m", "1h30", "1,5h", "nan", "inf", "1e9", "99d"])
def test_what_is_no_duration_or_is_ambiguous_is_refused(text):
    with pytest.raises(Refusal, match="cutoff"):
        Limits.of({"cutoff": text})


@given(st.floats(1, 10**6))
def test_a_duration_reads_back_as_it_is_shown(seconds):
    assert parse_duration(format_duration(seconds)) == pytest.approx(seconds, rel=0.05)


@given(st.text(), st.sampled_from([name for name in Limits.model_fields if "scor" not in name]))
def test_any_text_is_a_limit_or_a_refusal(text, field):
    try:
        value = getattr(Limits.of({field: text}), field)
    except Refusal as refusal:
        assert str(refusal).startswith(field)
    else:
        assert value is None or value > 0 or field == "threshold"  # Its scale may hold anything.


@given(st.text("=+-@'\t a"))
def test_a_cell_never_starts_a_formula_and_reads_back(text):
    assert not guard(text).startswith(tuple("=+-@\t"))
    assert unguard(guard(text)) == text
