import shutil
import sys

import oracle
import pytest
from processes import ROOT, run

import fastmmd as fm


@pytest.fixture(scope="module")
def density(tmp_path_factory):
    folder = shutil.copytree(ROOT / "examples/cimport_package", tmp_path_factory.mktemp("c") / "p")
    run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        from kde import density

    return density


@pytest.mark.parametrize("kernel", oracle.KERNELS[:-1], ids=oracle.kernel_name)
@pytest.mark.parametrize("shape", [(1, 1), (500, 11)])
def test_another_package_gets_rows_and_sums(density, kernel, shape, rng):
    X, points = rng.standard_normal(shape), rng.standard_normal((5, shape[1]))
    at_points, at_rows = (oracle.gram(kernel, at, X).mean(axis=1) for at in (points, X))
    assert density.at_points(X, kernel, points) == pytest.approx(at_points, abs=1e-11)
    assert density.at_own_rows(X, kernel) == pytest.approx(at_rows, abs=1e-11)


def test_bad_input_is_refused(density):
    with pytest.raises(TypeError, match="built in"):
        density.at_own_rows([1], oracle.Cauchy())
    with pytest.raises(ValueError, match="NaN"):
        density.at_own_rows([float("nan")], fm.RBFKernel())
