import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.tasks.problems.maths.judge import compare
from cairn_eval.tasks.problems.maths.proofs import proved_equal
from cairn_eval.tasks.problems.maths.sympy_notation import parse
from cairn_eval.tasks.problems.maths.values import Unreadable

BMO = "sqrt(3)/36 + sqrt(3)/6 * exp(-20*sqrt(3) - 1/6)"


def are_equal(a, b):
    return list(compare(a, b, "sympy", None))[-1] == "equal"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (BMO, "(1 + 6/E**(20*sqrt(3) + Rational(1, 6))) / (12*sqrt(3))"),
        (BMO, "sqrt(1/432) + e^(-(120*sqrt(3) + 1)/6) / sqrt(12)"),
        ("1 + sqrt(2)", "sqrt(3 + 2*sqrt(2))"),
        ("1", "(sqrt(5) + 2)**(1/3) - (sqrt(5) - 2)**(1/3)"),
        ("1/2", "cos(pi/7) - cos(2*pi/7) + cos(3*pi/7)"),
        ("CRootOf(x**5 - x - 1, 0)**5 - 1", "CRootOf(y**5 - y - 1, 0)"),
        ("log(6)", "ln(2) + ln(3)"),
        ("3/4", "Rational(3) / 4"),
        ("cosh(1)", "(E + 1/E)/2"),
        ("GoldenRatio", "(1 + sqrt(5))/2"),
        ("(x + 1)^2", "x**2 + 2*x + 1"),
        ("binomial(n, 2)", "n*(n - 1)/2"),
        ("beta*gamma(1/2)", "sqrt(pi)*beta"),
        ("oo", "oo + 1"),
        ("Matrix([[1, 2], [3, log(4)]])", "[[1, 2], (3, 2*log(2))]"),
        ("{1, log(4)}", "{2*log(2), 1}"),
    ],
)
def test_other_forms_of_a_value_are_equal(a, b):
    assert are_equal(a, b)
    assert are_equal(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (BMO, "sqrt(3)/36"),
        (BMO, f"{BMO} + exp(-5000)"),
        (BMO, f"{BMO} + 1/10**500"),
        ("262537412640768744", "exp(pi*sqrt(163))"),
        ("1 + sqrt(2)", "sqrt(3 + 2*sqrt(2) + 1/10**400)"),
        ("x", "sqrt(x**2)"),
        ("x", "y"),
        ("1", "0/0"),
        ("oo", "-oo"),
        ("1", "[1]"),
        ("1", "{1}"),
        ("[1, 2]", "[2, 1]"),
        ("[1, 2]", "[1, 2, 3]"),
        ("{1}", "{1, 2}"),
    ],
)
def test_near_misses_are_not_equal(a, b):
    assert not are_equal(a, b)
    assert not are_equal(b, a)


@pytest.mark.parametrize(
    "text",
    ["0.5", "2*1e3", "True", "1 == 1", "'1'", "sqrt('1')", "pi.evalf()", "N(pi)", r"\pi", "2x", ""],
)
def test_what_is_not_an_exact_expression_is_refused(text):
    with pytest.raises(Unreadable):
        parse(text)


@pytest.mark.parametrize("wrapper", ["{}", "sqrt({!r})", "S({!r})", "sympify({!r})", "[{}]"])
def test_text_is_never_run_as_code(wrapper, tmp_path):
    with pytest.raises(Unreadable):
        parse(wrapper.format(f"open('{tmp_path}/ran', 'w')"))
    assert not (tmp_path / "ran").exists()


EXPRESSIONS = st.recursive(
    st.fractions(1, 9, max_denominator=9).map(sympy.Rational)
    | st.sampled_from([sympy.pi, sympy.E, sympy.I, sympy.Symbol("x")]),
    lambda inner: (
        st.builds(sympy.Add, inner, inner)
        | st.builds(sympy.Mul, inner, inner)
        | st.builds(sympy.sqrt, inner)
        | st.builds(sympy.atan, inner.map(abs))
    ),
    max_leaves=4,
)


@given(EXPRESSIONS)
def test_what_sympy_prints_is_read_back_as_the_same_value_and_no_other(expression):
    printed = sympy.sstr(expression)
    assert proved_equal(parse(printed), expression)
    assert not are_equal(f"{printed} + 1/10**60", printed)
