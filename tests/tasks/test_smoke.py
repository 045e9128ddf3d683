import re

from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.tasks.smoke.families import generate


def test_an_id_always_gives_the_same_task_and_a_number_after_it_another():
    assert generate("count-lines") == generate("count-lines") != generate("count-lines-2")


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 99))
def test_branches_are_disjoint_trails_of_the_chosen_width_and_depth(width, depth, number):
    problem = generate(f"branches-{width}x{depth}-{number}")
    visited, values = [], []
    for place in re.findall(r"starts at (\S+)", problem.statement):
        for _ in range(depth):
            visited.append(place)
            place = problem.files[place].split()[2]
        values.append(int(place))

    assert len(set(visited)) == width * depth == len(problem.files) / 2
    assert str(sum(values)) == problem.answer
