"""Two samples as one, which is how the functions that compare them see them."""

from typing import Any, NamedTuple

from fastmmd._engine import KernelLike, Rows, Sample
from fastmmd._input import Schema, as_rows
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import bind


class Pooled(NamedTuple):
    """The features of X's n rows, followed by those of Y's."""

    sample: Sample
    n: int
    schema: Schema

    @classmethod
    def read(cls, X: Any, Y: Any, kernel: Any, least: int = 1) -> "Pooled":
        """`kernel` is the user's argument: only default kernels ignore rounding."""
        x, columns = as_rows(X, "X", None, least=least)
        y, columns = as_rows(Y, "Y", columns, least=least)
        assert columns is not None
        schema = Schema.fit((x, y), columns, ignore_rounding=kernel is None)
        return cls(Rows(schema.encode(x), schema.encode(y)), len(x), schema)

    @property
    def m(self) -> int:
        return self.sample.count - self.n

    def bind(self, kernels: list[Kernel]) -> list[KernelLike]:
        return [bind(kernel, self.schema, self.sample) for kernel in kernels]
