"""Beside libraries that bring their own OpenMP runtime."""

import pytest
from processes import run_python

OTHERS = {
    "sklearn.cluster": "sklearn.cluster.KMeans(8, random_state=0).fit(X)",
    "torch": "torch.cdist(torch.tensor(X), torch.tensor(Y)).exp().sum()",
}
# Processor time would count the other runtime's idle threads, so this goes by the clock.
TIMED = """
import time
import numpy as np
X, Y = np.random.default_rng(0).standard_normal((2, 6000, 8))
times = []
for _ in range(5):
    {other}
    start = time.perf_counter()
    value = fastmmd.mmd2(X, Y, fastmmd.RBFKernel(3))
    times.append(time.perf_counter() - start)
print(value, min(times))
"""


def value_and_time(imports, other):
    output = run_python(TIMED.format(other=other), prelude=f"import {', '.join(imports)}")
    return map(float, output.split())


@pytest.mark.parametrize("library", OTHERS)
@pytest.mark.parametrize("order", [1, -1])
def test_no_crash_or_collapse_in_either_import_order(library, order):
    expected, alone = value_and_time(["fastmmd"], "pass")
    value, beside = value_and_time([library, "fastmmd"][::order], OTHERS[library])
    assert value == expected
    assert beside < 3 * alone


@pytest.mark.parametrize("imports", ["torch, fastmmd", "fastmmd, torch"])
def test_tensors_and_the_workers_of_a_data_loader(imports):
    code = """
        X, Y = torch.randn(2, 2000, 3, requires_grad=True)
        expected = fastmmd.mmd2(X.detach().numpy(), Y.detach().numpy())
        assert abs(fastmmd.mmd2(X, Y).item() - expected) < 1e-6
        X, Y = X.detach(), Y.detach()
        assert fastmmd.mmd2(X, Y) == expected
        assert fastmmd.mmd2(X.bfloat16(), Y) == fastmmd.mmd2(X.bfloat16().float(), Y)
        loader = torch.utils.data.DataLoader(
            range(4), num_workers=2, collate_fn=lambda _: fastmmd.mmd2(X, Y),
            multiprocessing_context="fork",
        )
        print(list(loader) == [expected] * 4)
    """
    assert run_python(code, prelude=f"import {imports}").endswith("True\n")
