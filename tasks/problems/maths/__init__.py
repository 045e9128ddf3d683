"""Reads mathematical answers and compares them. All of it runs in the prover's process.

Math-Verify's parser is not used: latex2sympy2-extended 1.11 reads `2(3)` as 5, and decimals as
floats.
"""
