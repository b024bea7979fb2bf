"""The examples in docstrings, the README, the docs and examples/ all run."""

import doctest
import importlib
import inspect
import pkgutil
import re
import sys

import numpy as np
import pytest
from matplotlib import pyplot
from processes import ROOT, run

import fastmmd

MODULES = [each.name for each in pkgutil.walk_packages(fastmmd.__path__, "fastmmd.")]
# A build may need another CPU, and _autograd needs PyTorch, which is optional.
MODULES = [name for name in MODULES if ".builds." not in name and "_autograd" not in name]
PUBLIC = ["fastmmd", *(name for name in MODULES if "._" not in name)]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def tidy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


def test_docstring_examples():
    names, flags = {"fastmmd": fastmmd, "np": np}, doctest.ELLIPSIS
    results = [
        doctest.testmod(importlib.import_module(name), globs=names, optionflags=flags)
        for name in MODULES
    ]
    failed, attempted = np.sum(results, axis=0)
    assert attempted and not failed


def test_public_names_have_an_example_and_their_methods_a_docstring():
    for module in map(importlib.import_module, PUBLIC):
        for name in getattr(module, "__all__", ()):
            if callable(thing := getattr(module, name)):
                assert thing.__doc__, name
                assert ">>>" in thing.__doc__ or inspect.isclass(thing), name
                for member in (each for each in vars(thing) if not each.startswith("_")):
                    assert inspect.getdoc(getattr(thing, member)) or member in thing.__doc__, member


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages_run_and_their_links_lead_somewhere(page):
    text = page.read_text()
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, {"__name__": "example"})
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["quickstart.py"], r"(?s)prototypes.*no difference found.*they differ"),
        (["digits_picture.py", "digits.png"], "Wrote digits.png"),
        (["flights.py", "."], r"(?s)columns changed.*arr_delay: median -8 → -2.*Typical flights"),
        (["weather_monitor.py", "trace.png"], r"(?s)Alarm at hour 24\d\d.*wind_speed"),
        (["big_files.py", "300000"], r"(?s)memmap.*they differ.*read_csv.*they differ"),
    ],
)
def test_example_scripts(command, printed, tmp_path):
    script, *arguments = command
    output = run(sys.executable, ROOT / "examples" / script, *arguments, cwd=tmp_path)
    assert re.search(printed, output)
