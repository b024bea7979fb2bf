from numpy.typing import ArrayLike

from fastmmd.kernels import Kernel

class GramRows:
    n_rows: int
    n_features: int
    def __init__(self, X: ArrayLike, kernel: Kernel) -> None: ...
