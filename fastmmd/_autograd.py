"""MMD² as a node of PyTorch's graph. Imported only when a tensor that needs a gradient arrives."""

from typing import Any

import torch

from fastmmd._gradients import value_and_gradients
from fastmmd._pooled import Pooled


class _MMD2(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, X: Any, Y: Any, kernel: Any, options: tuple[bool, Any, Any]) -> Any:
        pooled = Pooled.read(X, Y, kernel)
        # One pass gives the value and the gradients, so the backward pass has only to scale them.
        value, gradients = value_and_gradients(pooled, kernel, *options, ctx.needs_input_grad[:2])
        ctx.gradients = [
            None if gradient is None else torch.from_numpy(gradient.reshape(tensor.shape))
            for gradient, tensor in zip(gradients, (X, Y), strict=True)
        ]
        # Half precision would lose a small loss, so it gives float32 as PyTorch's own losses do.
        doubles = any(getattr(tensor, "dtype", None) == torch.float64 for tensor in (X, Y))
        return torch.scalar_tensor(value, dtype=torch.float64 if doubles else torch.float32)

    @staticmethod
    def backward(ctx: Any, outer: Any) -> tuple[Any, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError(
                "fastmmd.mmd2 has no second derivative, so it does not combine with "
                "create_graph=True"
            )
        return *(None if each is None else each * outer for each in ctx.gradients), None, None


def differentiable_mmd2(
    X: Any, Y: Any, kernel: Any, unbiased: bool, x_weights: Any, y_weights: Any
) -> Any:
    for name, weights in ("x_weights", x_weights), ("y_weights", y_weights):
        if getattr(weights, "requires_grad", False):
            raise TypeError(f"fastmmd.mmd2 has no gradient by {name}; pass {name}.detach()")
    return _MMD2.apply(X, Y, kernel, (unbiased, x_weights, y_weights))
