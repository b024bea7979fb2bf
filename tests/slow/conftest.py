import shutil

import pytest
from processes import ROOT, run


@pytest.fixture(scope="session")
def copy_of_source(tmp_path_factory):
    """Makes a folder of the files that git would commit."""

    def copy():
        folder = tmp_path_factory.mktemp("source")
        for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
        return folder

    return copy
