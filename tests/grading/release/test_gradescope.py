"""The autograder's zip, executed in a directory with Gradescope's layout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import psutil
import pytest

from fnlab.courseware.execution import sandbox
from fnlab.grading import EXTRA_MODULES
from fnlab.grading.release import gradescope_runner, temporary_user
from tests.course import ROOT, find_cell, skip_unless
from tests.grading.course_fixture import (
    AUTO_POINTS,
    MAX_AUTO_SCORE,
    RAMP,
    SCORE_WITHOUT_RAMP,
    make_correct_notebook,
    make_incorrect_notebook,
    serialize_notebook,
    set_answer,
)

CORRECT_ANSWER = find_cell(make_correct_notebook(), RAMP).source


@pytest.fixture
def container(monkeypatch):
    """A directory that every user can read, with a world-writable tmp/."""
    skip_unless(sys.platform == "linux", "Linux, as Gradescope has")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)
        (directory / "tmp").mkdir()
        (directory / "tmp").chmod(0o1777)
        monkeypatch.setattr(temporary_user, "WORLD_WRITABLE_DIRECTORIES", [directory / "tmp"])
        yield directory


@pytest.fixture
def root(course, container):
    return install_autograder(course, container)


@pytest.fixture
def current_user(monkeypatch):
    """Execute submissions as the current user, as only root may be able to read this Python."""
    monkeypatch.setattr(os, "geteuid", lambda: 1000)


@pytest.fixture
def without_landlock(container, monkeypatch):
    skip_unless(os.geteuid() == 0, "root, as Gradescope has")
    monkeypatch.setattr(sandbox, "get_landlock_version", lambda: 0)


def install_autograder(course, container):
    shutil.copy(ROOT / "pyproject.toml", course.root)
    assert course.run("release", "1", "--gradescope", container / "1.zip") == 0, course.output
    assert f"{MAX_AUTO_SCORE} points" in course.output
    directory = container / "autograder"
    with zipfile.ZipFile(container / "1.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o100
        archive.extractall(directory / "source")
    for name in ("submission", "results"):
        (directory / name).mkdir()
    return directory


def grade_notebook(root, notebook):
    (root / "submission/my work.ipynb").write_bytes(serialize_notebook(notebook))
    return gradescope_runner.grade_submission(root)


def get_score(results):
    return results.get("score", sum(test.get("score", 0) for test in results.get("tests", [])))


def get_visible_tests(results):
    return [test for test in results.get("tests", []) if test["visibility"] == "visible"]


def make_notebook_with_ramp_prelude(statements):
    """Return a correct notebook whose answer first executes `statements`, one on each line."""
    body = "\n    ".join([*statements, "return correct_answer(N, step)"])
    wrapper = f"correct_answer = {RAMP}\ndef {RAMP}(N, step):\n    {body}"
    return set_answer(RAMP, f"{CORRECT_ANSWER}\n{wrapper}")


def test_grade_submission_shows_same_self_check_if_only_hidden_case_fails(root, current_user):
    correct = grade_notebook(root, make_correct_notebook())
    assert get_score(correct) == MAX_AUTO_SCORE
    assert {test["status"] for test in get_visible_tests(correct)} == {"passed"}
    incorrect = grade_notebook(root, make_notebook_with_ramp_prelude(["assert N != 17"]))
    assert get_score(incorrect) == SCORE_WITHOUT_RAMP
    assert get_visible_tests(incorrect) == get_visible_tests(correct)
    assert incorrect["output"] == correct["output"]


def test_grade_submission_shows_hint_but_no_score(root, current_user):
    results = grade_notebook(root, make_incorrect_notebook())
    assert get_score(results) == SCORE_WITHOUT_RAMP
    assert "Hint:" in str(get_visible_tests(results))
    assert not any("score" in test for test in get_visible_tests(results))


def test_grade_submission_with_unreadable_notebook(root):
    results = grade_notebook(root, b"{")
    assert results["score"] == 0
    assert get_visible_tests(results) == []


def test_grade_submission_states_enforced_memory_limit(root, current_user):
    results = grade_notebook(root, make_notebook_with_ramp_prelude(["bytearray(350_000_000)"]))
    assert "ran out of memory" in str(get_visible_tests(results))
    assert "300 MB" in results["output"]


def test_grade_submission_does_not_pass_hidden_only_test(course, container, current_user):
    source = f"### BEGIN HIDDEN TESTS\nassert {RAMP}(5, 1.0) == 20\n### END HIDDEN TESTS"
    course.update_source(lambda notebook: find_cell(notebook, f"{RAMP}_test").update(source=source))
    root = install_autograder(course, container)
    results = grade_notebook(root, set_answer(RAMP, f"def {RAMP}(N, step):\n    return 0"))
    assert get_score(results) == SCORE_WITHOUT_RAMP
    [title] = re.findall("^(.*): not checked here", results["output"], flags=re.M)
    assert [test["status"] for test in results["tests"] if title in test["name"]] == ["failed"]


def test_write_autograder_rejects_solution_above_memory_limit(course, container):
    def allocate_memory(notebook):
        find_cell(notebook, RAMP).source += "\nbuffer = bytearray(350_000_000)\n"
        find_cell(notebook, f"{RAMP}_test").source += "\nassert len(buffer)"

    course.update_source(allocate_memory)
    assert course.run("release", "1", "--gradescope", container / "1.zip") == 1
    assert "300 MB" in course.output
    assert not (container / "1.zip").exists()


def test_answer_cannot_read_autograder_files_without_landlock(root, without_landlock):
    (root / "submission_metadata.json").write_text("{}")
    paths = [str(root / "submission_metadata.json"), str(root / "source/assignment.ipynb")]
    notebook = make_notebook_with_ramp_prelude(
        [
            "import os",
            f"assert os.access({str(root.parent)!r}, os.R_OK)",
            f"assert not any(os.access(path, os.R_OK) for path in {paths})",
        ]
    )
    assert get_score(grade_notebook(root, notebook)) == MAX_AUTO_SCORE


def test_answer_cannot_pass_hidden_input_by_file_without_landlock(root, without_landlock):
    path = root.parent / "tmp/hidden_input"
    notebook = make_notebook_with_ramp_prelude(
        [
            "import os",
            f"assert N != 5 or not os.path.lexists({str(path)!r}), 'leaked'",
            f"if N == 17: assert os.system('mkdir {path}') == 0",
        ]
    )
    results = grade_notebook(root, notebook)
    assert get_score(results) == MAX_AUTO_SCORE
    assert {test["status"] for test in get_visible_tests(results)} == {"passed"}
    assert not path.exists()


def test_temporary_user_processes_are_killed(without_landlock):
    with temporary_user.allocate_temporary_user() as user_id:
        process = psutil.Popen(["sleep", "30"], user=user_id, start_new_session=True)
        assert process.uids().real == user_id
    assert process.wait(timeout=5) == -9


@pytest.mark.slow
def test_grade_submission_with_infinite_loops_scores_other_exercises(
    root, current_user, monkeypatch
):
    monkeypatch.setattr(gradescope_runner, "SCORING_SECONDS", 30)
    monkeypatch.setattr(gradescope_runner, "SELF_CHECK_SECONDS", 30)
    notebook = make_correct_notebook()
    for name in (RAMP, "edge_variation"):
        set_answer(name, f"def {name}(*arguments):\n    while True: pass", notebook)
    results = grade_notebook(root, notebook)
    assert get_score(results) == SCORE_WITHOUT_RAMP - AUTO_POINTS["edge_variation"]
    assert "longer than 120" not in str(results)


def test_run_autograder_uses_packaged_code_and_writes_results(root, tmp_path):
    for name in (*EXTRA_MODULES, "nbgrader"):  # the container has no extras, and too little memory
        (root / f"source/package/{name}.py").write_text("raise ImportError")
    python = tmp_path / "fnlab/venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nPYTHONPATH={root}/source/package exec {sys.executable} "$@"')
    python.chmod(0o755)
    (root / "submission/essay.pdf").touch()
    environment = os.environ | {"FNLAB_HOME": str(tmp_path / "fnlab")}
    subprocess.run(["bash", "source/run_autograder"], cwd=root, env=environment, check=True)
    assert "essay.pdf" in json.loads((root / "results/results.json").read_text())["output"]
    assert root.stat().st_mode & 0o077 == 0


def test_setup_script_installs_tested_python_version(root):
    version = re.search(r"uv venv --python (\S+)", (root / "source/setup.sh").read_text())[1]
    assert f'python: ["{version}"' in (ROOT / ".github/workflows/test.yml").read_text()
