from pathlib import Path

from Cython.Build import cythonize
from setuptools import setup

import fastmmd

# Cython finds the .pxd of a normal install by itself; an editable one needs this path.
include_path = [str(Path(fastmmd.__file__).parent.parent)]
setup(packages=["kde"], ext_modules=cythonize("kde/density.pyx", include_path=include_path))
