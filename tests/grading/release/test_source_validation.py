"""Which changes alter the hash that decides whether submissions are executed again."""

from dataclasses import replace

import pytest

import fnlab
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.grading.release import source_validation
from fnlab.grading.release.source_validation import hash_execution_environment

CONFIG = ExecutionConfig(files={"table.csv": b"1"})


@pytest.fixture(autouse=True)
def disable_hash_cache(monkeypatch):
    uncached = source_validation._hash_installation.__wrapped__
    monkeypatch.setattr(source_validation, "_hash_installation", uncached)


@pytest.mark.parametrize(
    "change",
    [{"timeout": 1}, {"memory": 1}, {"files": {"table.csv": b"2"}}, {"files": {"a.csv": b"1"}}],
)
def test_hash_execution_environment_depends_on_config(change):
    changed_hash = hash_execution_environment(replace(CONFIG, **change))
    assert changed_hash != hash_execution_environment(CONFIG)


def test_hash_execution_environment_ignores_course_path():
    moved_hash = hash_execution_environment(replace(CONFIG, private_directories=("/course",)))
    assert moved_hash == hash_execution_environment(CONFIG)


@pytest.mark.parametrize("library", ["numpy", "scipy", "scikit-learn"])
def test_hash_execution_environment_depends_on_library_version(monkeypatch, library):
    original_hash = hash_execution_environment(CONFIG)
    get_version = source_validation.metadata.version
    monkeypatch.setattr(
        source_validation.metadata,
        "version",
        lambda name: "0" if name == library else get_version(name),
    )
    assert hash_execution_environment(CONFIG) != original_hash


@pytest.mark.parametrize(
    "name, affects_scores",
    [
        ("checks.py", True),
        ("courseware/execution/executor.py", True),
        ("courseware/student/update.py", False),
        ("grading/lms/export.py", False),
    ],
)
def test_hash_execution_environment_depends_on_executed_code(
    tmp_path, monkeypatch, name, affects_scores
):
    monkeypatch.setattr(fnlab, "__file__", str(tmp_path / "__init__.py"))
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("x = 1")
    original_hash = hash_execution_environment(CONFIG)
    path.write_text("x = 2")
    assert (hash_execution_environment(CONFIG) != original_hash) == affects_scores
