"""Print the coefficients of `exp2_series` in fastmmd/_core/loops/profiles.pxi. Needs mpmath.

They are the polynomials p with p(0) = 1 that have the least relative error to 2^f on [-1/2, 1/2],
found by Remez's exchange. Usage: python tools/exp2_coefficients.py
"""

from itertools import groupby

from mpmath import mp

DEGREES = {"float32": 5, "float64": 10}
GRID_POINTS, EXCHANGES = 2000, 8
mp.dps = 50


def relative_error(coefficients, f):
    return (1 + sum(c * f**power for power, c in enumerate(coefficients, 1))) / 2**f - 1


def fit(degree):
    """The coefficients of f, f², ..., and their largest relative error."""
    # The error is 0 at f = 0, where it changes its sign for free, so the grid leaves that out.
    grid = [-mp.cos(mp.pi * i / (GRID_POINTS - 1)) / 2 for i in range(GRID_POINTS)]
    nodes = [-mp.cos(mp.pi * (i + 0.1 * (0 < i < degree)) / degree) / 2 for i in range(degree + 1)]
    for _ in range(EXCHANGES):
        # Make the error alternate with equal size at the nodes, then move them to its peaks.
        rows = [
            [*(f**power for power in range(1, degree + 1)), (-1) ** i * mp.sign(f) * 2**f]
            for i, f in enumerate(nodes)
        ]
        *coefficients, _ = mp.lu_solve(mp.matrix(rows), mp.matrix([2**f - 1 for f in nodes]))
        errors = [(relative_error(coefficients, f) * mp.sign(f), f) for f in grid]
        peaks = [
            max(run, key=lambda e: abs(e[0])) for _, run in groupby(errors, lambda e: e[0] > 0)
        ]
        nodes = [f for _, f in peaks]
    return coefficients, max(abs(error) for error, _ in peaks)


if __name__ == "__main__":
    for name, degree in DEGREES.items():
        coefficients, error = fit(degree)
        print(f"{name}: relative error {float(error):.2g}, highest power first")
        for coefficient in reversed(coefficients):
            print(f"    {float(coefficient)!r}")
