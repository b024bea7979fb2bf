"""Kernel densities, as an example of a package that cimports fastmmd."""
