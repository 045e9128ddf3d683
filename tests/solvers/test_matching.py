from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.solvers.team.matching import best_matches, same_work

words = st.lists(st.text("abcxyz+-", min_size=1), min_size=1)


@given(words, words)
def test_work_is_the_same_exactly_when_its_words_are(one, other):
    assert same_work(" ".join(one), "\n ".join(other).upper() + ".") == (one == other)
    assert same_work(" ".join(one), "\n ".join(one).upper() + ".")


def test_rare_words_count_for_most_and_texts_without_any_are_left_out():
    texts = ["the cat", "the dog", "a door", "the end", "nothing"]

    assert best_matches("The door?", texts, 2) == ["a door", "the cat"]
    assert "nothing" not in best_matches("The door?", texts, 9)
