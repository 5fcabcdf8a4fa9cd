import pytest

from fnlab.cli import main
from tests.courseware.student.helpers import copy_released_files


@pytest.fixture
def student_root(tmp_path, monkeypatch):
    """The working directory: a student's course directory with two assignments and a lesson."""
    root = tmp_path / "fnlab-course"
    copy_released_files(root)
    monkeypatch.chdir(root)
    assert main(["update"]) == 0
    return root
