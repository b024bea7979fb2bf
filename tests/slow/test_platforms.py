"""Other CPUs, compilers and Pythons."""

import sys

import pytest
from building import build, check_build
from processes import run, run_core_tests

# An emulator is a hundred times slower, so it runs only the property tests.
IN_EMULATOR = {"PYTEST_ADDOPTS": "-m hypothesis", "HYPOTHESIS_EXAMPLES": 8}
CORE_TEST_NEEDS = "numpy", "narwhals", "pytest", "hypothesis"
ARM_PACKAGES = (
    *("python3.11-minimal", "libpython3.11-minimal", "libpython3.11-stdlib", "libpython3.11-dev"),
    *("libexpat1", "zlib1g", "libffi8", "libssl3", "libbz2-1.0", "liblzma5", "libsqlite3-0"),
)


@pytest.mark.parametrize(
    ("model", "chosen", "lacking"), [("Nehalem", "generic", "avx2"), ("Haswell", "avx2", "avx512")]
)
def test_older_cpus(model, chosen, lacking):
    python = "qemu-x86_64", "-cpu", model, sys.executable
    show = "-c", "import fastmmd; fastmmd.show_config()"
    # NumPy's own AVX2 argsort can crash in QEMU 7.2, so NumPy keeps to its baseline.
    unpinned = {"OPENBLAS_CORETYPE": model, "NPY_DISABLE_CPU_FEATURES": "X86_V3"}
    assert f"instruction set: {chosen}" in run(*python, *show, **unpinned)
    refusal = run(*python, *show, succeeds=False, FASTMMD_ISA=lacking, **unpinned)
    assert "ImportError: FASTMMD_ISA" in refusal
    direct = run(
        *python, "-c", f"import fastmmd._core.builds.{lacking}.f32", succeeds=False, **unpinned
    )
    assert "ImportError: this CPU cannot run" in direct
    run_core_tests(*python, **IN_EMULATOR, **unpinned)


def test_clang(copy_of_source):
    build(folder := copy_of_source(), "-i", CC="clang")
    assert "without OpenMP" not in check_build(folder)


def test_a_compiler_without_openmp_or_vectors(copy_of_source, tmp_path):
    compiler = tmp_path / "cc"
    compiler.write_text('#!/bin/sh\ncase "$*" in *-fopenmp*) exit 1;; esac\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    output = build(folder := copy_of_source(), "-i", CC=compiler, CPPFLAGS="-DFASTMMD_ONE_LANE")
    assert "no OpenMP" in output
    assert "threads: 1 (built without OpenMP)" in check_build(folder)


def test_aarch64_in_an_emulator(copy_of_source, tmp_path):
    """Debian's Python for arm64, with wheels for it, runs a build from the cross compiler."""
    root, wheels = tmp_path / "root", tmp_path / "wheels"
    run("apt-get", "download", *(f"{name}:arm64" for name in ARM_PACKAGES), cwd=tmp_path)
    for package in tmp_path.glob("*.deb"):
        run("dpkg", "-x", package, root)
    for_arm = "--platform=manylinux_2_28_aarch64", "--platform=manylinux2014_aarch64"
    options = "--python-version=3.11", "--only-binary=:all:", f"--target={wheels}"
    run(sys.executable, "-m", "pip", "install", *for_arm, *options, *CORE_TEST_NEEDS)
    cross = {"CC": "aarch64-linux-gnu-gcc", "_PYTHON_HOST_PLATFORM": "linux-aarch64"}
    build(folder := copy_of_source(), "-i", CPPFLAGS=f"-I{root}/usr/include", **cross)
    libraries = root / "usr/lib/aarch64-linux-gnu", root / "lib/aarch64-linux-gnu"
    python = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", root / "usr/bin/python3.11"
    variables = {
        "PYTHONHOME": root / "usr",
        "PYTHONPATH": f"{folder}:{wheels}",
        "QEMU_SET_ENV": "LD_LIBRARY_PATH=" + ":".join(map(str, libraries)),
        "OPENBLAS_CORETYPE": "ARMV8",
    }
    code = "import platform, fastmmd; print(platform.machine()); fastmmd.show_config()"
    assert run(*python, "-c", code, **variables).startswith("aarch64")
    run_core_tests(*python, **IN_EMULATOR, **variables)


@pytest.mark.parametrize("package", ["python=3.14", "python-freethreading=3.14"])
def test_the_newest_python(package, copy_of_source, tmp_path):
    run("micromamba", "create", "-y", "-p", tmp_path / "env", "-c", "conda-forge", package, "pip")
    python = tmp_path / "env/bin/python"
    run(python, "-m", "pip", "install", copy_of_source(), *CORE_TEST_NEEDS, PYTHONPATH="")
    run_core_tests(python, PYTHONPATH="")
    if "freethreading" in package:
        code = "import sys, fastmmd; print(sys._is_gil_enabled())"
        assert run(python, "-c", code, PYTHONPATH="") == "False\n"
