import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cairn_eval.analysis.stats import intervals


def interval(differences, alpha=0.05):
    return intervals.mean_interval(np.array(differences), alpha, seed=0)


@pytest.mark.parametrize(("tasks", "alpha"), [(6, 0.05), (9, 0.05), (12, 0.0125)])
def test_the_ends_are_where_scipys_exact_permutation_test_starts_to_reject(tasks, alpha):
    differences = np.random.default_rng(tasks).normal(0.3, 1, tasks)

    def p_value(mean):
        shifted = (differences - mean,)
        return stats.permutation_test(shifted, np.mean, permutation_type="samples").pvalue

    low, high = interval(differences, alpha)
    assert p_value(low - 1e-7) <= alpha < p_value(low + 1e-7)
    assert p_value(high + 1e-7) <= alpha < p_value(high - 1e-7)


@pytest.mark.parametrize("tasks", [52, 5000])
def test_on_many_normal_differences_it_agrees_with_students_t(tasks):
    differences = np.random.default_rng(1).normal(0.3, 1, tasks)
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert interval(differences) == pytest.approx(tuple(expected), abs=0.3 / tasks**0.5)


def test_five_tasks_are_too_few_however_they_agree():
    assert interval([1.0] * 5) is None
    assert interval([1.0] * 6) == (1, 1)


@given(st.lists(st.integers(-50, 50), min_size=6, max_size=20))
def test_it_holds_the_mean_and_mirrors_when_the_arms_swap(differences):
    low, high = interval(differences)
    assert low - 1e-9 <= np.mean(differences) <= high + 1e-9
    assert interval([-each for each in differences]) == (-high, -low)


def test_the_unseen_share_is_the_exact_binomial_bound():
    bound = stats.binomtest(0, 12).proportion_ci().high
    assert intervals.unseen_share(12, 0.05) == pytest.approx(bound)
    assert intervals.tasks_to_see(bound + 1e-9, 0.05) == 12


@pytest.mark.parametrize("effect", [0.2, 0.5, 0.8])
def test_the_tasks_needed_give_a_t_test_its_power(effect):
    tasks = intervals.tasks_needed(effect, variance=1, alpha=0.05)
    power = stats.nct.sf(stats.t.ppf(0.975, tasks - 1), tasks - 1, effect * np.sqrt(tasks))
    assert 0.795 < power < 0.835


def test_epochs_help_only_with_noise_inside_a_task():
    # An effect of 0.28 needs a variance of 0.01: (0.1 + 1 / epochs) / 20 tasks, near enough.
    assert intervals.epochs_needed(0.281, between=0.1, within=1, tasks=20, alpha=0.05) == 10
    assert intervals.epochs_needed(0.281, between=0.3, within=1, tasks=20, alpha=0.05) is None
