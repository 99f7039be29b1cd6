import shutil

import pytest

from patchlab_analysis.records.folder import Archive
from tests.audit import lab


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return lab.run(tmp_path_factory.mktemp("original") / "run", hosts=("one", "two"))


@pytest.fixture
def archive(original, tmp_path):
    return Archive(shutil.copytree(original.root, tmp_path / "run"))
