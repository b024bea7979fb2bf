import sys

import numpy as np
import oracle
import pytest
from processes import ROOT, run

import fastmmd as fm

torch = pytest.importorskip("torch")
X, Y = np.random.default_rng(0).standard_normal((2, 12, 5))
KERNEL = fm.RBFKernel(2)


@pytest.mark.parametrize(
    "kernel", [KERNEL, fm.PolynomialKernel(), [KERNEL, fm.EnergyKernel()]], ids=str
)
@pytest.mark.parametrize("needs", [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize(
    "options", [{"unbiased": True}, {"x_weights": np.arange(12), "y_weights": np.arange(12) + 1}]
)
def test_the_loss_has_the_value_and_the_gradient(kernel, needs, options):
    tensors = [torch.tensor(Z, requires_grad=flag) for Z, flag in zip((X, Y), needs, strict=True)]
    assert fm.mmd2(*tensors, kernel, **options).item() == pytest.approx(
        fm.mmd2(X, Y, kernel, **options)
    )
    assert torch.autograd.gradcheck(lambda a, b: 3 * fm.mmd2(a, b, kernel, **options), tensors)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_low_precision_and_images_beside_an_array(dtype):
    a = torch.tensor(X.reshape(12, 5, 1), dtype=getattr(torch, dtype), requires_grad=True)
    fm.mmd2(a, Y.reshape(12, 5, 1), KERNEL).backward()
    expected = fm.mmd2_gradient(a.detach().double().numpy(), Y.reshape(12, 5, 1), KERNEL)[1]
    assert a.grad.dtype == a.dtype and a.grad.double().numpy() == pytest.approx(
        expected, rel=0.01, abs=1e-6
    )


def test_without_a_gradient_it_is_a_float():
    a = torch.tensor(X, requires_grad=True)
    with torch.no_grad():
        assert fm.mmd2(a, Y) == fm.mmd2(a.detach(), Y) == fm.mmd2(X, Y)
        assert isinstance(fm.mmd2(a, Y), float)


def test_refusals():
    a = torch.tensor(X, requires_grad=True)
    with pytest.raises(TypeError, match="your own kernel"):
        fm.mmd2(a, Y, oracle.Cauchy())
    with pytest.raises(RuntimeError, match="second derivative"):
        torch.autograd.grad(fm.mmd2(a, Y), a, create_graph=True)
    with pytest.raises(TypeError, match=r"X is a tensor on meta.*GPU"):
        fm.mmd2(torch.empty(4, 5, device="meta", requires_grad=True), Y)
    with pytest.raises(TypeError, match="no gradient by x_weights"):
        fm.mmd2(X, Y, x_weights=torch.ones(12, requires_grad=True))
    with pytest.raises(TypeError, match=r"torch\.stack"):
        fm.mmd2(list(a), Y)


def test_the_example_trains_a_generator(tmp_path):
    assert "cannot tell them apart" in run(
        sys.executable, ROOT / "examples/train_generator.py", cwd=tmp_path
    )
