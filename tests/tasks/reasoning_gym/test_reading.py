import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn_eval.tasks.reasoning_gym.forms import FORMS, is_same
from cairn_eval.tasks.reasoning_gym.submission import split_answers


@pytest.mark.parametrize(
    "submission",
    [
        "1: 12\n2: -3.5\n3: cat",
        "1: 12\r\n2: -3.5\r\n3: cat\r\n",
        "1: 12\\n2: -3.5\\n3: cat",
        "1:12\n2:-3.5\n3:cat",
        "1: 12, 2: -3.5, 3: cat",
        "1: 12 2: -3.5\n3: cat",
        "3: cat\n1: 12\n2: -3.5",
        "1: 99\n2: -3.5\n3: cat\n1: 12",
        "My answers are below.\n\n1. 12\n2. -3.5\n3. cat",
        "Answers: 1) 12; 2) -3.5; 3) cat",
        "(1) 12\n(2) -3.5\n(3) cat",
        "1 = 12\n2 = -3.5\n3 = cat",
        "1 - 12\n2 - -3.5\n3 - cat",
        "- **Problem 1:** 12\n- **Problem 2:** -3.5\n- **Problem 3:** cat",
        "### Problem 1\n12\n### Problem 2\n-3.5\n### Problem 3\ncat",
        "Q1: 12\nQ2: -3.5\nQ3: cat",
        "```text\n1: 12\n2: -3.5\n3: cat\n```",
        '[12, -3.5, "cat"]',
        '["1: 12", "2: -3.5", "3: cat"]',
        '{"1": 12, "problem_2": -3.5, "3": "cat"}',
        '{"answers": [12, -3.5, "cat"]}',
        '[{"problem": 1, "answer": 12}, {"answer": -3.5}, {"answer": "cat"}]',
        "12\n-3.5\ncat",
        "12, -3.5, cat",
        "12;-3.5;cat",
        "12 -3.5 cat",
    ],
)
def test_answers_are_found_however_they_are_set_out(submission):
    assert split_answers(submission, 3) == ["12", "-3.5", "cat"]


@pytest.mark.parametrize(
    "answers",
    [
        ["1 2\n2 1", "2 1\n1 2"],
        ["1. Move disk 1\n2. Move disk 2", "7"],
        ["(5 + 2) - 3", "3*(3 + 1)"],
        ["1 - 4 + 25", "2 - 1"],
        ["a1", "a2"],
        ['{"0": 1, "1": 2, "2": 1}', "1:30"],
    ],
)
def test_an_answer_that_looks_numbered_stays_whole(answers):
    assert split_answers("1: {}\n2: {}".format(*answers), 2) == answers
    assert split_answers(json.dumps(answers[::-1]), 2) == answers[::-1]
    assert split_answers(f"1: {answers[0]}", 1) == answers[:1]


def test_no_answer_is_given_to_a_problem_that_it_may_not_be_for():
    assert split_answers("1: 5\n3: 7", 3) == ["5", "", "7"]
    assert split_answers("5\n7", 3) == split_answers("[5, 7]", 3) == ["", "", ""]
    assert split_answers("5 6 7 8", 3) == ["", "", ""]
    assert split_answers("1 - 4 + 25", 1) == ["1 - 4 + 25"]
    assert split_answers("1. Add 3.\n2. Add 4.\nANSWER: 7", 1) == ["7"]


@pytest.mark.parametrize(
    ("form", "reference", "right", "wrong"),
    [
        (
            "plain",
            "1234",
            ["1,234", "1234.0", "x = 1234", "**1234**", "$\\boxed{1234}$", "It has 1234 legs."],
            ["", "-1234", "12345", "1234 or 5", "1, 234", "a1234", "sqrt(1234)", "2468/2", ".1234"],
        ),
        ("plain", "-5", ["\N{MINUS SIGN}5", "The answer is -5."], ["5", "--5", "3-5"]),
        (
            "plain",
            "5",
            ["2 + 2 = 4\n4 + 1 = 5\nANSWER: 5", "So it is \\boxed{5}."],
            ["\N{EN DASH}5", "- 5", "negative 5", "not 5", "5 million", "\\sqrt{5}", "x != 5"],
        ),
        ("last_place", "(1.234, 2.000)", ["(1.2335, 2)"], ["(1.24, 2.01)"]),
        (
            "plain",
            "Yes",
            ["**Answer:** Yes", "yes.", '"Yes"', "Answer: YES"],
            ["Yes or No", "No", "eyes"],
        ),
        ("plain", "1 2\n3 4", ["[[1, 2], [3, 4]]", "1 2 3 4"], ["1 2\n3", "12\n34", "1 3\n2 4"]),
        ("plain", "['-9.0', '4']", ["-9, 4"], ["[9, 4]", "[-9.5, 4]"]),
        ("plain", "[]", ["[ ]"], ["", "...", "[1]"]),
        ("plain", "$\\dfrac{3}{4}$", ["3/4", "\\frac{3}{4}"], ["6/8", "0.75", "3 4"]),
        ("plain", "#B A#", ["#B  A#"], ["B# A#", "#B #A"]),
        ("exact", "R' U", ["R' U"], ["R U"]),
        ("digits", "1 < 2\n2   1", ["1 2\n2 1"], ["2 1\n1 2", ""]),
        ("two_places", "16.91°", ["16.913"], ["16.93", "16.91 17", ""]),
        ("roots", "-0.04, 0.0", ["0, -0.0400"], ["0", "0.04, 0", "0, 0, -0.04"]),
        ("float", "947865419.1689999", ["947,865,419.169", "9.47865419169e+08"], ["947865419.168"]),
        ("three_figures", "3.051757812e-05", ["1/32768", "0.0000305"], ["0", "3e-5", "1/0"]),
        ("complex", "-5.0 + 20.0i", ["-5+20i"], ["nan", "-5 - 20i", "-5"]),
        ("factors", "2 * 2 * 3", ["3 x 2 x 2", "12 = 2^2 * 3"], ["12", "4 * 3", "2^99999999999"]),
        (
            "expression",
            "8*(5*1 - 2)",
            ["(5 - 2) * 8 / 1", "(5-2)*8*1 = 24", "\\boxed{(5-2) \\times 8 \\cdot 1}"],
            ["24", "6*4*1*1", "8*(5-2)", "8**5**2**1", "8*(5-2)//1", "(" * 400, "8/(5-5)"],
        ),
    ],
)
def test_an_answer_is_right_in_any_spelling_and_in_no_other_value(form, reference, right, wrong):
    assert [each for each in right + wrong if is_same(form, each, reference)] == right


PIECES = [*'12:.)(,;-=/*^[]{}"e \n\\', "Problem ", "answer", "9" * 5000, "[" * 2000, "\0", "²"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.integers(1, 3))
def test_any_text_is_read_and_junk_is_wrong(text, width):
    answers = split_answers(text, width)

    assert len(answers) == width
    assert not any(is_same(form, answer, "473") for form in FORMS for answer in answers)
