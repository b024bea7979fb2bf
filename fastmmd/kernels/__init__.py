"""The built-in kernels, and the base class for your own."""

from fastmmd.kernels.energy_kernel import EnergyKernel
from fastmmd.kernels.imq_kernel import IMQKernel
from fastmmd.kernels.kernel import Kernel
from fastmmd.kernels.matern_kernel import MaternKernel
from fastmmd.kernels.polynomial_kernel import PolynomialKernel
from fastmmd.kernels.rbf_kernel import RBFKernel

__all__ = ["EnergyKernel", "IMQKernel", "Kernel", "MaternKernel", "PolynomialKernel", "RBFKernel"]
