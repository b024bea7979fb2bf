"""Each way to install, in a clean environment outside the checkout."""

import re
import shutil
import sys
import tomllib

import pytest
from processes import ROOT, run, run_core_tests

MAIN_JOB = ROOT / "examples/quickstart.py"


@pytest.fixture(scope="module")
def built(copy_of_source):
    """The wheel is built from the sdist."""
    run(sys.executable, "-m", "build", cwd=(folder := copy_of_source()))
    (sdist,), (wheel,) = (folder.glob(f"dist/*{end}") for end in (".tar.gz", "-cp311-abi3-*.whl"))
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "All", cwd=folder)
    return {"sdist": sdist, "wheel": wheel, "git": f"git+file://{folder}"}


def environment(folder, *requirements):
    run(sys.executable, "-m", "venv", folder / "env")
    run(folder / "env/bin/pip", "install", *requirements, cwd=folder)
    return folder / "env/bin/python"


@pytest.mark.parametrize("way", ["sdist", "wheel", "git"])
def test_the_main_job_runs(way, built, tmp_path):
    python = environment(tmp_path, built[way])
    installed = run(python, "-m", "pip", "freeze").splitlines()
    names = sorted(re.split("[ =]", line)[0] for line in installed)
    assert names == ["fastmmd", "narwhals", "numpy"]
    run(python, "-m", "pip", "install", "scikit-learn")
    output = run(python, shutil.copy(MAIN_JOB, tmp_path), cwd=tmp_path)
    assert "prototypes" in output and "they differ" in output


@pytest.mark.parametrize("oldest", [True, False])
def test_the_oldest_and_the_newest_numpy(oldest, built, tmp_path):
    declared, _ = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    numpy = declared.replace(">=", "==") + ".0" if oldest else "numpy"
    python = environment(tmp_path, numpy, built["wheel"], "pytest", "hypothesis")
    run_core_tests(python)
    pyarrow = "pyarrow<21" if oldest else "pyarrow"  # the newest needs NumPy 2
    run(python, "-m", "pip", "install", numpy, pyarrow, f"{built['wheel']}[test]")
    run(python, "-m", "pytest", "-p", "no:cacheprovider", "--ignore=core", "-k", "not other_instr")
