"""Recomputes the answers that are cheap to recompute, from the statements as we give them."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import sympy
from sympy.combinatorics import SymmetricGroup

from cairn_eval.tasks import frontiermath
from cairn_eval.tasks.problems.reader import read_problems

PROBLEMS = read_problems(Path(frontiermath.__file__).with_name("problems.yaml")).problems
X = sympy.Symbol("x")


def answer_to(name):
    [problem] = [problem for problem in PROBLEMS if problem.id == f"fm-{name}"]
    return int(problem.answer)


def test_there_are_twelve_problems_in_four_tiers():
    assert Counter(problem.tier for problem in PROBLEMS) == {"1": 3, "2": 4, "3": 3, "4": 2}


def klein_quartic_points(modulus):
    """Projective points over the field F_5[t] / (modulus), by trying them all."""
    degree = len(modulus) - 1
    t = sympy.Poly(X, X, modulus=5)
    powers = [t**k % sympy.Poly(modulus, X, modulus=5) for k in range(5**degree - 1)]
    assert len(set(powers)) == len(powers), "t must generate the field"
    vectors = [[power.nth(k) for k in range(degree)] for power in powers]
    n = len(vectors)
    # With z = 1, x = t^a and y = t^b. Three more points have two coordinates zero.
    return 3 + sum(
        all(sum(terms) % 5 == 0 for terms in zip(*monomials, strict=True))
        for a, b in itertools.product(range(n), repeat=2)
        for monomials in [(vectors[(3 * a + b) % n], vectors[3 * b % n], vectors[a])]
    )


def test_points_on_the_klein_quartic():
    # The curve has genus 3, so its counts over three small fields fix its zeta function.
    moduli = [[1, 2], [1, 1, 2], [1, 0, 3, 2]]
    sums = [5**k + 1 - klein_quartic_points(modulus) for k, modulus in enumerate(moduli, 1)]
    c = [1]
    for k in (1, 2, 3):
        c.append(-sum(c[k - i] * sums[i - 1] for i in range(1, k + 1)) // k)
    c += [5 * c[2], 25 * c[1], 125] + [0] * 12
    for k in range(4, 19):
        sums.append(-k * c[k] - sum(c[i] * sums[k - i - 1] for i in range(1, k)))
    assert 5**18 + 1 - sums[17] == answer_to("homogeneous-equation-count")


def stack_sort(word):
    if not word:
        return ()
    top = word.index(max(word))
    return (*stack_sort(word[:top]), *stack_sort(word[top + 1 :]), word[top])


def test_inverse_descents_after_stack_sorting():
    for n in range(1, 8):
        images = map(stack_sort, itertools.permutations(range(n)))
        total = sum(w.index(i + 1) < w.index(i) for w in images for i in range(n - 1))
        assert Fraction(total, math.factorial(n)) == Fraction(n + 1, 2) - sympy.harmonic(n)
    n = 10**12
    with mpmath.workdps(30):
        expected = mpmath.mpf(n + 1) / 2 - mpmath.harmonic(n)
        assert int(expected) == answer_to("recursive-permutations")


def test_the_degree_19_polynomial_is_a_scaled_chebyshev_polynomial():
    # p(2 cos t) = 2 cos 19t, so p(x) = p(y) falls into a line and nine conics.
    p = sympy.Poly(2 * sympy.chebyshevt(19, X / 2), X)
    assert (p.degree(), p.LC(), p.nth(1)) == (19, 1, -19)
    assert p.eval(19) == answer_to("degree-19-polynomial")


def test_the_first_prime_at_which_the_recurrence_is_continuous():
    # n -> r^n is p-adically continuous just when r is 1 modulo the maximal ideal, so the
    # characteristic polynomial must be (x - 1)^4 modulo p.
    ours = [1, -198130309625, -354973292077, 427761277677, -370639957]
    gaps = [a - b for a, b in zip(ours, [1, -4, 6, -4, 1], strict=True)]
    primes = [p for p in sympy.primefactors(math.gcd(*gaps)) if p % 7 == 4]
    assert min(primes) == answer_to("prime-field-extensions")


def test_components_of_the_conics_tangent_to_five():
    # The Galois group is the symmetric group on the 3264 conics. By Chebotarev's theorem L is a
    # random permutation's mean number of cycles.
    mean_cycles = sum(Fraction(1, k) for k in range(1, 3265))
    assert math.floor(100 * mean_cycles) == answer_to("enumerative-geometry-ff")


def test_orbits_of_matrix_tuples_are_representations_of_s5():
    pairs = itertools.combinations(range(1, 5), 2)
    linked = [(i, j) for i, j in pairs if {3 * j - i, 3 * i - j} & {5, 10}]
    assert linked == [(1, 2), (2, 4), (3, 4)]  # A path, as in the Coxeter diagram of S5.
    degrees = [1, 1, 4, 4, 5, 5, 6]
    assert sum(d * d for d in degrees) == SymmetricGroup(5).order()
    ways = [1] + [0] * 1000
    for degree in degrees:
        for size in range(degree, 1001):
            ways[size] += ways[size - degree]
    assert ways[1000] == answer_to("matrix-tuple-orbits")


def test_the_constant_of_the_ternary_divisor_sum():
    # The count is the sum of d(n) * d_3(n + 1), whose leading constant is an Euler product.
    factors = (1 - 2 / p**2 + 1 / p**3 for p in sympy.primerange(10**5))
    assert int(1000 * math.prod(factors) / 2) == answer_to("five-variable-asymptotics")


def test_the_perimeter_around_the_centre_of_the_101_gon():
    # A stretch of a chord bounds the central region when that chord is there, and no diagonal
    # that separates the stretch from the centre is.
    n, drawn = 101, 0.001
    first, span = np.meshgrid(np.arange(n), np.arange(2, n // 2 + 1))
    direction = ((2 * first + span) * np.pi / n).ravel()
    distance = np.cos(span * np.pi / n).ravel()
    expected = 0.0
    for own_span in range(1, n // 2 + 1):
        angle = own_span * np.pi / n
        slope = np.sin(direction - angle)
        offset = np.cos(angle) * np.cos(direction - angle) - distance
        parallel = np.abs(slope) < 1e-9
        crossings = -offset[~parallel] / slope[~parallel]
        rising, falling = (np.sort(crossings[sign * slope[~parallel] > 0]) for sign in (1, -1))
        cuts = np.unique(np.clip([-2, *crossings, 2], -np.sin(angle), np.sin(angle)))
        middles = (cuts[1:] + cuts[:-1]) / 2
        in_the_way = np.searchsorted(rising, middles) - np.searchsorted(falling, middles)
        in_the_way += len(falling) + np.sum(offset[parallel] > 1e-9)
        length = np.sum(np.diff(cuts) * (1 - drawn) ** in_the_way)
        expected += n * length * (1 if own_span == 1 else drawn)
    assert int(1e9 * expected) == answer_to("101gon-expected-perimeter")


def class_number(prime):
    return sum(sympy.legendre_symbol(a, prime) * a for a in range(1, prime)) // -prime


def test_the_radial_limit_of_the_mock_theta_function():
    # A prime that is 3 modulo 8 is not a congruent number, and one that is 7 modulo 8 is.
    l1, l2 = next(
        (p, int(h))
        for p in sympy.primerange(5, 1000)
        if p % 8 == 3 and (h := class_number(p)) >= 5
        if sympy.isprime(h) and sympy.is_primitive_root(h, p)
    )
    # Folsom, Ono and Rhoades give the limit as a finite sum in the root of unity X.
    terms = (
        X ** (n + 1) * sympy.prod((1 + X**j) ** 2 for j in range(1, n + 1)) for n in range(2 * l2)
    )
    cyclotomic = sympy.cyclotomic_poly(4 * l2, X)
    alpha, t = sympy.rem(-4 * sum(terms), cyclotomic, X), sympy.Symbol("t")
    minimal = sympy.Poly(sympy.resultant(cyclotomic, t - alpha, X), t).sqf_part().monic()
    omega = (minimal.eval(l1) + minimal.eval(l2)) ** (l2 - 1) / minimal.degree()
    assert omega == answer_to("elliptic-curves-galois")
