"""Other CPUs and compilers, and the sanitizers."""

import sys

import pytest
from processes import run, run_core_tests, run_python

SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all"
ELF_AARCH64 = 183


def build(folder, *options, **variables):
    return run(sys.executable, "setup.py", "build_ext", *options, cwd=folder, **variables)


def check_build(folder, **variables):
    """Run the core's tests on the copy in `folder`, on each instruction set. Return its config."""
    code = "print(fm.__file__); print(*fm._core.instruction_sets()); fm.show_config()"
    path, names, *config = run_python(code, PYTHONPATH=folder, **variables).splitlines()
    assert path.startswith(str(folder))
    for name in names.split():
        run_core_tests(PYTHONPATH=folder, FASTMMD_ISA=name, **variables)
    return "\n".join(config)


@pytest.mark.parametrize(
    ("model", "chosen", "lacking"), [("Nehalem", "generic", "avx2"), ("Haswell", "avx2", "avx512")]
)
def test_older_cpus(model, chosen, lacking):
    python = "qemu-x86_64", "-cpu", model, sys.executable
    show = "-c", "import fastmmd; fastmmd.show_config()"
    unpinned = {"OPENBLAS_CORETYPE": model}
    assert f"instruction set: {chosen}" in run(*python, *show, **unpinned)
    refusal = run(*python, *show, succeeds=False, FASTMMD_ISA=lacking, **unpinned)
    assert "ImportError: FASTMMD_ISA" in refusal
    direct = run(
        *python, "-c", f"import fastmmd._core.builds.{lacking}.f32", succeeds=False, **unpinned
    )
    assert "ImportError: this CPU cannot run" in direct
    run_core_tests(*python, HYPOTHESIS_EXAMPLES=15, **unpinned)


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


def test_the_core_compiles_for_aarch64(copy_of_source):
    cross = {"CC": "aarch64-linux-gnu-gcc", "_PYTHON_HOST_PLATFORM": "linux-aarch64"}
    build(folder := copy_of_source(), "-b", "out", **cross)
    machines = {p.name.split(".")[0]: p.read_bytes()[18] for p in folder.glob("out/**/*.so")}
    modules = "capi", "cpu", "driver", "f32", "f64"
    assert machines == dict.fromkeys(modules, ELF_AARCH64)


def test_address_and_undefined_behaviour_sanitizers(copy_of_source):
    build(folder := copy_of_source(), "-i", CC="gcc", CFLAGS=SANITIZE, LDFLAGS=SANITIZE)
    assert b"__asan_report" in next(folder.glob("fastmmd/**/generic/f32*.so")).read_bytes()
    check_build(
        folder,
        LD_PRELOAD=run("gcc", "-print-file-name=libasan.so").strip(),
        ASAN_OPTIONS="detect_leaks=0",
        PYTEST_ADDOPTS="-s",
        HYPOTHESIS_EXAMPLES=400,
    )
