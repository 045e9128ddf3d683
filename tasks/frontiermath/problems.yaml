# The twelve sample problems that Epoch AI has published from its FrontierMath benchmark:
# https://epoch.ai/frontiermath/tiers-1-4/benchmark-problems
#
# The problems, tiers and answers are the work of Epoch AI and the mathematicians who wrote them.
# The wording is not theirs. Each statement here is model-restated, to mean the same thing.

- id: fm-homogeneous-equation-count
  tier: 1
  answer_type: integer
  answer: 3814708984376
  statement: |
    Let $K$ be the finite field with $5^{18}$ elements. Among the triples $(x, y, z) \in K^3$ other
    than $(0, 0, 0)$, regard two as the same when one is a scalar multiple of the other. Count the
    classes of triples that satisfy
    $$x^3 y + y^3 z + z^3 x = 0.$$

- id: fm-101gon-expected-perimeter
  tier: 1
  answer_type: integer
  answer: 4771880153
  statement: |
    A regular polygon with $101$ vertices is inscribed in a circle of radius $1$. Each of its
    diagonals is drawn, independently of the others, with probability $0.001$. The diagonals that
    are drawn cut the polygon into closed regions, one of which holds the polygon's centre. Write
    $E$ for the expectation of that region's perimeter. What is $\lfloor 10^9 E \rfloor$?

- id: fm-matrix-tuple-orbits
  tier: 1
  answer_type: integer
  answer: 625243878951
  statement: |
    Call a pair of indices $i, j \in \{1, 2, 3, 4\}$ linked when at least one of the numbers
    $3j - i$ and $3i - j$ is a positive multiple of $5$ (one of $5, 10, 15, \dots$).

    Consider the quadruples $(A_1, A_2, A_3, A_4)$ of invertible complex $1000 \times 1000$ matrices
    such that:

    - $A_i^2 = I$ for each $i$;
    - $A_i A_j A_i^{-1} A_j^{-1} = A_j A_i$ whenever $i, j$ are linked;
    - $A_i A_j = A_j A_i$ whenever $i, j$ are not linked.

    The group $GL_{1000}(\mathbb{C})$ acts on these quadruples by simultaneous conjugation: $B$
    replaces every $A_i$ with $B A_i B^{-1}$. How many orbits are there?

- id: fm-recursive-permutations
  tier: 2
  answer_type: integer
  answer: 499999999972
  statement: |
    In this problem a word is a finite sequence of positive integers, no two of them equal. A map
    $F$ from words to words is given by recursion. It sends the empty word to itself. Any other word
    splits as $L\,m\,R$ around its greatest entry $m$, and is sent to the concatenation
    $F(L)\,F(R)\,m$.

    Take $n = 10^{12}$. Reading each permutation of $\{1, \dots, n\}$ as a word, $F$ maps the
    symmetric group $S_n$ into itself. Draw $\sigma$ from the uniform distribution on $S_n$ and put
    $\tau = F(\sigma)$. Count the integers $i$ with $1 \le i < n$ for which
    $\tau^{-1}(i+1) < \tau^{-1}(i)$, and write $X$ for the expectation of this count. What is
    $\lfloor X \rfloor$?

- id: fm-five-variable-asymptotics
  tier: 2
  answer_type: integer
  answer: 214
  statement: |
    Write $N(x)$ for the number of quintuples $(a, b, c, d, e)$ of positive integers that satisfy
    both $ab \le x$ and
    $$ab + 1 = cde.$$
    Exactly one choice of constants $C$, $\alpha$, $\beta$ gives
    $N(x) \sim C x^{\alpha} (\log x)^{\beta}$ as $x \to \infty$. What is $\lfloor 1000 C \rfloor$?

- id: fm-degree-19-polynomial
  tier: 2
  answer_type: integer
  answer: 1876572071974094803391179
  statement: |
    Find a polynomial $p(x)$ of degree $19$ with all of these properties:

    - its coefficients are real, its leading coefficient is $1$, and its coefficient of $x$ is $-19$;
    - it is an odd function;
    - over $\mathbb{C}$, the curve that the equation $p(x) = p(y)$ defines in
      $\mathbb{P}^1 \times \mathbb{P}^1$ has three or more irreducible components, at least one of
      which is not linear.

    What is $p(19)$?

- id: fm-prime-field-extensions
  tier: 2
  answer_type: integer
  answer: 9811
  statement: |
    A sequence of integers $(a_n)$, indexed by all $n \in \mathbb{Z}$, has $a_0 = 0$, $a_1 = 1$,
    $a_2 = 2$, $a_3 = 3$ and obeys
    $$a_n = 198130309625\,a_{n-1} + 354973292077\,a_{n-2} - 427761277677\,a_{n-3} + 370639957\,a_{n-4}.$$
    For some primes $p$, the map $n \mapsto a_n$ is the restriction to $\mathbb{Z}$ of a continuous
    function on the $p$-adic integers $\mathbb{Z}_p$. Which is the least such prime that is
    congruent to $4$ modulo $7$?

- id: fm-tsirelson-combinatorics
  tier: 3
  answer_type: integer
  answer: 402653211
  statement: |
    This problem is about Tsirelson's space, a Banach space from 1974 that refuted an old conjecture
    in the theory of such spaces. It is the linear span, inside $\ell^\infty$, of the set $K$ below.

    For a sequence $x = (x_n)_{n \in \mathbb{N}}$ in $\ell^\infty$, write $\mathrm{supp}(x)$ for the
    set of $n$ with $x_n \ne 0$, and $P_k x$ for the sequence that has $0$ in its first $k$
    coordinates and agrees with $x$ in all the rest. Among the subsets of the unit ball of
    $\ell^\infty$ that are closed under pointwise limits, $K$ is the smallest that obeys two rules:

    1. $K$ contains $\lambda e_j$ whenever $|\lambda| \le 1$ and $j \in \mathbb{N}$, where $e_j$ is
       the $j$-th unit vector.
    2. Whenever $v_1, \dots, v_k$ are finitely supported members of $K$ with
       $\max \mathrm{supp}(v_i) < \min \mathrm{supp}(v_j)$ for all $i < j \le k$, the sequence
       $\frac{1}{2} P_k (v_1 + \dots + v_k)$ is in $K$ too.

    Take the greatest natural number $N$ for which some $x \in K$ has $x_3 = 1/2$, has $x_N > 1/20$,
    and is strictly decreasing from index $3$ to index $N$: $x_3 > x_4 > \dots > x_N$. This $N$ is
    far too long to write out. Instead give the exponent of $2$ in it: the integer $p \ge 0$ for
    which $N / 2^p$ is an odd integer.

- id: fm-enumerative-geometry-ff
  tier: 3
  answer_type: integer
  answer: 866
  statement: |
    Work over $\mathbb{Z}$. The smooth conics in the plane $\mathbb{P}^2_{\mathbb{Z}}$ form a space
    $U \subset \mathbb{P} H^0(\mathbb{P}^2_{\mathbb{Z}}, \mathcal{O}(2))$. Inside $U^6$, the tuples
    $(C_1, \dots, C_6)$ in which $C_1$ is tangent to each of the other five conics form a closed
    subscheme $Z$. Forgetting $C_1$ gives a morphism $\pi : Z \to U^5$. Write $V$ for the dense open
    subscheme of $U^5$ above which $\pi$ is finite and étale.

    For a prime $p$, put
    $$A_p = \frac{1}{\# V(\mathbb{F}_p)} \sum_{x \in V(\mathbb{F}_p)} \# \pi^{-1}(x).$$
    In words, $A_p$ is the mean, over choices of five smooth conics over $\mathbb{F}_p$, of the
    number of components of the space of conics that are tangent to all five. With
    $L = \lim_{p \to \infty} A_p$, what is $\lfloor 100 L \rfloor$?

- id: fm-artin-primitive-root
  tier: 3
  answer_type: integer
  answer: 367707
  statement: |
    Write $v_q(n)$ for the exponent of the prime $q$ in the positive integer $n$, and
    $\mathrm{ord}_p(a)$ for the multiplicative order of $a$ modulo a prime $p$ that does not divide
    $a$. Given $x > 0$, form a variant of the order that takes its small prime factors from
    $\mathrm{ord}_p(a)$ and its large ones from $p - 1$:
    $$\mathrm{ord}_{p,x}(a) = \prod_{q \le x} q^{v_q(\mathrm{ord}_p(a))} \cdot \prod_{q > x} q^{v_q(p-1)},$$
    where both products run over primes $q$.

    The primes $p$ with $\mathrm{ord}_{p,x}(2) > \mathrm{ord}_{p,x}(3)$ have a density among all
    primes,
    $$d_x = \lim_{t \to \infty} \frac{\#\{\text{primes } p \le t : \mathrm{ord}_{p,x}(2) > \mathrm{ord}_{p,x}(3)\}}{\#\{\text{primes } p \le t\}}.$$
    With $d_\infty = \lim_{x \to \infty} d_x$, what is $\lfloor 10^6 d_\infty \rfloor$?

- id: fm-bmo-optimization
  tier: 4
  answer_type: sympy
  answer: sqrt(3)/36 + sqrt(3)/6 * exp(-20*sqrt(3) - 1/6)
  statement: |
    For a function $g$ and an interval $J$ of length $|J|$, write
    $\langle g \rangle_J = \frac{1}{|J|} \int_J g(t)\,dt$ for the mean of $g$ on $J$. Call an
    integrable function $f : [0, 1] \to \mathbb{R}$ admissible when:

    - $\int_0^1 f(t)\,dt = -10$;
    - $\int_0^1 f(t)^2\,dt = 100 + \frac{1}{12}$;
    - $\langle\, |f - \langle f \rangle_J|^2 \,\rangle_J \le \frac{1}{12}$ on every subinterval $J$
      of $[0, 1]$.

    Write $c$ for the least upper bound of
    $$\int_0^1 \left( f(t)^3 + |f(t)| \right) dt$$
    as $f$ ranges over the admissible functions. What is $c + \frac{1985}{2}$?

- id: fm-elliptic-curves-galois
  tier: 4
  answer_type: integer
  answer: 73948492097301691765464030714938921180352979774791349212169829996615700482
  statement: |
    For $z$ in the complex upper half-plane, put $q = e^{2 \pi i z}$ and
    $$F(z) = 1 + \sum_{n \ge 1} \frac{q^{n^2}}{(1+q)^2 (1+q^2)^2 \cdots (1+q^n)^2}, \qquad
    G(z) = \prod_{n \ge 1} \frac{(1 - q^n)(1 - q^{2n-1})}{1 + q^n}.$$

    Take the least prime $\ell_1$ that meets these four conditions:

    1. The ring of integers of $\mathbb{Q}(\sqrt{-\ell_1})$ has discriminant $-\ell_1$.
    2. That field's class number, to be called $\ell_2$, is a prime and is at least $5$.
    3. The residue of $\ell_2$ generates the group $(\mathbb{Z}/\ell_1\mathbb{Z})^\times$.
    4. The group of rational points of the elliptic curve $Y^2 = X^3 - \ell_1^2 X$ is isomorphic to
       $\mathbb{Z}/2\mathbb{Z} \times \mathbb{Z}/2\mathbb{Z}$.

    Along the vertical line $z = \frac{\ell_1}{4 \ell_2} + iy$, the limit
    $$\alpha = \lim_{y \to 0^+} \left( F(z) - G(z) + \frac{F(z)}{G(z)} - \frac{G(z)}{F(z)} \right)$$
    is an algebraic number. Write $P \in \mathbb{Q}[X]$ for the monic irreducible polynomial that has
    $\alpha$ as a root, and $K$ for the splitting field of $P$ over $\mathbb{Q}$. What is
    $$\frac{\left( P(\ell_1) + P(\ell_2) \right)^{\ell_2 - 1}}{[K : \mathbb{Q}]}\,?$$
