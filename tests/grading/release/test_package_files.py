"""Which files under fnlab/ are distributed."""

import shutil
import zipfile

import pytest

from fnlab.grading.release.package_files import read_package_files
from tests.course import ROOT

PYPROJECT = (ROOT / "pyproject.toml").read_bytes()
STRAY_FILES = (
    "fnlab/solutions.py",
    "fnlab/grades.json",
    "fnlab/datasets/answers.txt",
    "fnlab/courseware/notebook/answers.txt",
    "fnlab/.ipynb_checkpoints/graphs-checkpoint.py",
    "fnlab/graphs-Copy1.py",
)


@pytest.fixture
def root(course):
    shutil.copytree(ROOT / "fnlab", course.root / "fnlab", ignore=shutil.ignore_patterns("__pyc*"))
    for name in ("pyproject.toml", "Makefile"):
        shutil.copy(ROOT / name, course.root)
    return course.root


def test_bundle_has_whole_package_except_grading_and_stray_files(course, root, tmp_path):
    expected = {
        path.relative_to(root).as_posix()
        for path in (root / "fnlab").rglob("*")
        if path.is_file() and not path.is_relative_to(root / "fnlab/grading")
    }
    for name in STRAY_FILES:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("answer = 42")
    assert course.run("release", "1", "--bundle", tmp_path / "1.zip") == 0
    with zipfile.ZipFile(tmp_path / "1.zip") as archive:
        names = {name.removeprefix("fnlab-course/") for name in archive.namelist()}
    assert {name for name in names if name.startswith("fnlab/")} == expected
    assert "solutions.py: not included" in course.output


@pytest.mark.parametrize(
    "statement",
    ["import fnlab.helper", "from fnlab import plots, helper", "from fnlab.helper import load"],
)
def test_read_package_files_includes_imported_helper(root, statement):
    (root / "fnlab/helper.py").write_text("from . import helper_data")
    (root / "fnlab/helper_data.py").touch()
    referring_files = {"example.py": statement.encode()}
    files = read_package_files(root, PYPROJECT, referring_files, include_grading=False)
    assert {"fnlab/helper.py", "fnlab/helper_data.py"} <= set(files)


def test_read_package_files_excludes_imported_grading_module():
    referring_files = {"example.py": b"import fnlab.grading.course"}
    files = read_package_files(ROOT, PYPROJECT, referring_files, include_grading=False)
    assert not [name for name in files if name.startswith("fnlab/grading")]
