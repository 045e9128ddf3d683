import csv
import json
from dataclasses import asdict

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.harness.errors import Refusal
from cairn_eval.tasks.problems.reader import Problem, is_problem_file, read_problems


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("problems")

    def saved(name, text):
        (folder / name).write_text(text)
        return folder / name

    return saved


TEXT = st.text("ab 1,;\"'\n\\#:{é", min_size=1).map(lambda text: f"<{text}>")
ROWS = st.lists(
    st.tuples(
        TEXT, st.tuples(TEXT, st.just("text")) | st.tuples(st.integers(), st.just("integer"))
    ),
    min_size=1,
    max_size=4,
)


@given(ROWS)
def test_every_format_gives_the_same_problems(saved, rows):
    problems = [
        Problem(f"q{n}", statement, str(answer), answer_type, None)
        for n, (statement, (answer, answer_type)) in enumerate(rows)
    ]
    entries = [asdict(problem) for problem in problems]
    sheet = saved("a.csv", "")
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, entries[0])
        writer.writeheader()
        writer.writerows(entries)

    assert read_problems(sheet) == problems
    assert read_problems(saved("a.yaml", yaml.safe_dump({"problems": entries}))) == problems
    assert read_problems(saved("a.json", json.dumps(entries))) == problems
    assert read_problems(saved("a.jsonl", "\n".join(map(json.dumps, entries)))) == problems


@pytest.mark.parametrize(
    ("typed", "answer", "answer_type"),
    [
        ("42", "42", "integer"),
        ("-7", "-7", "integer"),
        ("0", "0", "integer"),
        pytest.param("9" * 5000, "9" * 5000, "integer", id="huge"),
        ("007", "007", "text"),
        ("a\xa0b", "a b", "text"),
        ("no", "no", "text"),
        ("1:30", "1:30", "text"),
        ("3.10", "3.10", "text"),
        ("2024-01-02", "2024-01-02", "text"),
    ],
)
def test_an_answer_is_taken_as_typed(saved, typed, answer, answer_type):
    path = saved("a.yaml", f"- Question: Why?\n  answer: {typed}\n  source: [a, book]")
    assert read_problems(path) == [Problem("p001", "Why?", answer, answer_type, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no problems"),
        ("statement: a", "must hold a list"),
        ("- just text", "problem 1: it must be a mapping"),
        ("- {statement: a, answer: 1}\n- {statement: b}", "problem 2: it has no answer"),
        ("- {statement: a, answer: [1, 2]}", "Put it in quotes"),
        ("- {statement: a, answer: 1, Answer: 2}", "answer is given twice"),
        ("- {statement: a, answer: 1, anser_type: text}", "Rename it to answer_type"),
        ("- {statement: a, answer: 1, answer_type: float}", "integer or sympy or text"),
        ("- {statement: a, answer: 1.5, answer_type: integer}", "not an integer"),
        ("- {statement: a, answer: 3.81471E+12}", "a spreadsheet reformatted"),
        ("- {statement: a, answer: '1,234'}", "a spreadsheet reformatted"),
        ("- {statement: a, answer: pi/2.0, answer_type: sympy}", "decimal is not exact"),
        ("- {statement: a, answer: sqr(2), answer_type: sympy}", "sqr.2. is not"),
        (r'- {statement: "\frac{1}{2}", answer: 1}', "each backslash twice"),
        ("- {id: 'a,b', statement: a, answer: 1}", "the id 'a,b' must be"),
        ("- {id: a, statement: a, answer: 1}\n- {id: A, statement: b, answer: 2}", "used twice"),
    ],
)
def test_a_flawed_file_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(Refusal, match=message):
        read_problems(saved("a.yaml", text))


def test_a_flawed_row_is_named_by_its_line(saved):
    with pytest.raises(Refusal, match="line 4: it has no answer"):
        read_problems(saved("a.csv", 'statement,answer\n"two\nlines",1\nblank,\n'))


def test_reading_does_not_evaluate_a_reference(saved):
    path = saved("a.csv", "statement,answer,answer_type\nBig?,9^9^9^9,sympy")
    assert read_problems(path)[0].answer == "9^9^9^9"


def test_problem_files_are_told_from_experiment_files(saved):
    assert is_problem_file(saved("a.csv", ""))
    assert is_problem_file(saved("a.yaml", "problems:\n- {statement: a, answer: 1}"))
    assert not is_problem_file(saved("a.yaml", "suite: frontiermath\nproblems: mine.yaml"))
