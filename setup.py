"""Compiles the core. The metadata is in pyproject.toml."""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

AVX2 = ["-mavx2", "-mfma"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mprefer-vector-width=512"]
BUILDS = {"generic.f32": [], "generic.f64": []}
if sysconfig.get_platform().endswith("x86_64"):
    BUILDS |= {"avx2.f32": AVX2, "avx2.f64": AVX2, "avx512.f32": AVX512, "avx512.f64": AVX512}
    BUILDS |= {"vnni.f32": [*AVX512, "-mavx512vnni"]}

# Never -ffast-math: it would switch the whole process to flushing denormals.
COMMON = ["-O3", "-g0", "-ffp-contract=fast", "-fno-math-errno", "-fno-strict-aliasing"]
# The loops rely on inlining to turn arguments into constants, and on unrolling by those.
INLINE = [
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
    "--param=max-completely-peeled-insns=2000",
]
# Free-threaded Python has no stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
OPENMP_PROBE = "#include <omp.h>\nint probe(void) { return omp_get_max_threads(); }\n"


def extension(name: str, flags: list[str]) -> Extension:
    macros = [("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else []
    return Extension(
        name,
        [name.replace(".", "/") + ".pyx"],
        include_dirs=["fastmmd/_core"],
        depends=["fastmmd/_core/simd.h"],
        define_macros=macros + [("FASTMMD_DOUBLE", "1")] * name.endswith(".f64"),
        extra_compile_args=[] if sys.platform == "win32" else COMMON + flags,
        py_limited_api=STABLE_ABI,
    )


class BuildWithOpenMP(build_ext):
    """Gives the driver OpenMP if the compiler has it."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def has_openmp(self) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(OPENMP_PROBE)
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=["-fopenmp"])
                self.compiler.link_shared_object(
                    objects, "probe.so", folder, extra_postargs=["-fopenmp"]
                )
            except (CompileError, LinkError):
                return False
        return True

    def build_extensions(self) -> None:
        if sys.platform != "win32" and self.has_openmp():
            (driver,) = (e for e in self.extensions if e.name.endswith(".driver"))
            driver.extra_compile_args.append("-fopenmp")
            driver.extra_link_args.append("-fopenmp")
        else:
            print("fastmmd: this compiler has no OpenMP; building for one thread", file=sys.stderr)
        super().build_extensions()


extensions = [
    *(extension(f"fastmmd._core.builds.{name}", INLINE + isa) for name, isa in BUILDS.items()),
    extension("fastmmd._core.driver", []),
    extension("fastmmd._core.cpu", []),
    extension("fastmmd.capi", []),
]
setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "cdivision": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
        },
    ),
    cmdclass={"build_ext": BuildWithOpenMP},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
