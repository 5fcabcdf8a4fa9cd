"""Which attempts `fnlab grade` executes, and what happens when execution fails."""

import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from fnlab.courseware.execution import processes, sandbox
from fnlab.grading import worker_pool
from fnlab.grading.gradebook import repository
from fnlab.grading.submissions import storage
from tests.course import find_cell, skip_unless
from tests.grading.course_fixture import (
    MAX_AUTO_SCORE,
    RAMP,
    SCORE_WITHOUT_RAMP,
    UNIT,
    insert_cell,
    make_correct_notebook,
    make_incorrect_notebook,
    set_answer,
)
from tests.grading.minimal_course import QUESTION, make_work


def read_execution_times(course):
    paths = course.root.glob("autograded/*/*/*.ipynb")
    return {path.parents[1].name: path.stat().st_mtime_ns for path in paths}


def find_executed_since(course, earlier_times):
    times = read_execution_times(course)
    return sorted(name for name in times if earlier_times.get(name) != times[name])


@pytest.fixture
def graded(minimal):
    """Student a has 10 automatic points and 7 manual ones, and b has 20 automatic points."""
    minimal.submit("a.ipynb", make_work(10, "Because."))
    minimal.submit("b.ipynb", make_work(20))
    minimal.grade()
    minimal.set_manual_score("a", 7, QUESTION, "Clear.")
    return minimal


def test_regrade_executes_nothing_unchanged(graded):
    times = read_execution_times(graded)
    graded.grade()
    assert graded.read_scores() == {"a": 17, "b": 20} and "Clear." in graded.read_feedback("a")
    assert find_executed_since(graded, times) == []


def test_regrade_executes_changed_attempt_and_keeps_manual_grade(graded):
    times = read_execution_times(graded)
    graded.submit("a.ipynb", make_work(30, "Because."))
    row = graded.grade("--replace")["a"]
    assert (row["score"], row["notes"], find_executed_since(graded, times)) == ("37", "", ["a"])


def test_regrade_with_force_and_only_executes_one_student(graded):
    times = read_execution_times(graded)
    graded.regrade("--force", "--only", "b")
    assert find_executed_since(graded, times) == ["b"] and len(graded.read_grades()) == 2


def test_regrade_recreates_deleted_autograded_notebook(graded):
    graded.get_autograded_path("a").unlink()
    assert graded.regrade()["a"]["score"] == "17" and graded.get_autograded_path("a").exists()


def test_regrade_after_gradebook_is_deleted_uses_submitted_directory(graded):
    (graded.root / "gradebook.db").unlink()
    graded.regrade()
    assert graded.read_scores() == {"a": 10, "b": 20}


def test_regrade_with_changed_hidden_test_keeps_it_hidden(course):
    answer = find_cell(make_correct_notebook(), RAMP).source
    wrapper = f"f = {RAMP}\n{RAMP} = lambda N, s: 1 / (N - 777) * 0 + f(N, s)"
    course.submit("a.ipynb", set_answer(RAMP, f"{answer}\n{wrapper}"))
    assert course.grade()["a"]["score"] == str(MAX_AUTO_SCORE)

    def add_hidden_case(source):
        test = find_cell(source, f"{RAMP}_test")
        end = "    ### END HIDDEN"
        test.source = test.source.replace(end, f"    {RAMP}(777, 1)  # secret\n{end}")

    course.update_source(add_hidden_case)
    assert course.grade()["a"]["score"] == str(SCORE_WITHOUT_RAMP)
    assert course.run_nbgrader("generate_feedback", UNIT).returncode == 0
    stock_page = (course.root / "feedback" / "a" / UNIT / f"{UNIT}.html").read_text("utf-8")
    for page in (course.read_feedback("a"), stock_page):
        assert "a hidden one does not" in page
        assert not any(text in page for text in ("secret", "HIDDEN", "777, 1"))
    assert "777, 1" in course.get_autograded_path("a").read_text("utf-8")  # for the instructor


@pytest.mark.parametrize(
    "module, function_name",
    [
        (storage, "reconstruct_notebook"),
        (worker_pool, "execute_notebook"),
        (repository, "collect_result"),
    ],
)
def test_grader_failure_clears_only_that_students_score(graded, monkeypatch, module, function_name):
    function = getattr(module, function_name)

    def fail_for_student_a(notebook, *arguments):
        if "Because." in str(notebook):
            raise RuntimeError("a bug")
        return function(notebook, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(module, function_name, fail_for_student_a)
        graded.grade("--force")
    assert graded.read_scores() == {"a": "grader failed", "b": 20} and graded.exit_status == 1
    assert "Not graded" in graded.read_feedback("a") and "a bug" not in graded.read_feedback("a")
    with graded.open_gradebook() as gradebook:
        assert gradebook.find_submission(graded.unit, "a").code_score == 0
    assert graded.grade()["a"]["score"] == "17"


@pytest.mark.slow
def test_interrupted_run_resumes_without_changing_download(course):
    skip_unless(sys.platform != "win32", "signals")
    for number in range(5):
        notebook = insert_cell(make_correct_notebook(), f"import time; time.sleep({number > 0})")
        course.submit(f"{number}.ipynb", notebook)

    def read_download():
        paths = course.download_directory.iterdir()
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    download = read_download()
    command = ["fnlab", "grade", "1", course.download_directory, "--jobs", "1"]
    command += ["--out", course.output_directory]
    enable_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # off in background jobs
    with subprocess.Popen(
        command, cwd=course.root, stderr=subprocess.PIPE, text=True, preexec_fn=enable_sigint
    ) as process:
        while "1" not in read_execution_times(course) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate(timeout=60)[1] and process.returncode == 130
    assert course.read_grades() is None
    times = read_execution_times(course)
    assert {row["score"] for row in course.grade().values()} == {str(MAX_AUTO_SCORE)}
    assert {"0", "4"} & set(find_executed_since(course, times)) == {"4"}
    assert read_download() == download


@pytest.mark.slow
def test_concurrent_runs_are_serialized(course):
    runs = []
    for name in ("a", "b"):
        path = course.write_single_file(f"{name}.ipynb", make_correct_notebook())
        command = [
            sys.executable,
            "-m",
            "fnlab",
            "grade",
            "1",
            path,
            "--out",
            course.output_directory,
        ]
        runs.append(subprocess.Popen(command, cwd=course.root, stdout=subprocess.PIPE, text=True))
    output = "".join(process.communicate()[0] for process in runs)
    assert [process.returncode for process in runs] == [0, 0] and "Waiting for another" in output
    assert course.read_scores() == {"a": MAX_AUTO_SCORE, "b": MAX_AUTO_SCORE}


@pytest.mark.parametrize(
    "grade_id, source, message",
    [
        ("setup", "import a_missing_package", "a_missing_package"),
        ("test_1", "assert False", "source notebook fails test_1"),
        ("test_1", "def never_called():\n    assert False", "passes without a solution"),
    ],
)
def test_invalid_source_notebook_stops_before_grading(minimal, grade_id, source, message):
    minimal.submit("a.ipynb", make_work(10))
    minimal.update_source(lambda notebook: find_cell(notebook, grade_id).update(source=source))
    assert minimal.grade() is None and minimal.exit_status == 1 and message in minimal.output
    assert not (minimal.root / "autograded").exists()


def test_python_without_fnlab_keeps_existing_scores(graded, tmp_path, monkeypatch):
    rows = graded.regrade()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    scripts = tmp_path / "venv" / Path(sysconfig.get_path("scripts")).name
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", shutil.which("python", path=str(scripts)))
        patch.setenv("PYTHONPATH", str(tmp_path))
        assert graded.grade("--force") == rows and "could not start fnlab" in graded.output
    assert graded.regrade() == rows


@pytest.mark.slow
def test_grade_without_fork_gives_same_score(course, monkeypatch):
    monkeypatch.setattr(processes, "CAN_FORK", False)
    course.submit("a.ipynb", make_incorrect_notebook())
    assert course.grade()["a"]["score"] == str(SCORE_WITHOUT_RAMP)


@pytest.mark.cluster
def test_cluster_gives_same_scores_without_local_sandbox(course, monkeypatch):
    from dask.distributed import LocalCluster

    course.submit("a.ipynb", make_incorrect_notebook())
    course.submit("b.ipynb", make_correct_notebook())
    course.submit("c.ipynb", insert_cell(make_correct_notebook(), "import os; os._exit(0)"))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        monkeypatch.setattr(sandbox, "get_landlock_version", lambda: 0)
        course.grade("--scheduler", cluster.scheduler_address)
        with cluster.get_client() as client:
            child_counts = client.run(lambda: len(psutil.Process().children()))
    assert any(child_counts.values())  # a worker has started a fork server
    assert course.read_scores() == {
        "a": SCORE_WITHOUT_RAMP,
        "b": MAX_AUTO_SCORE,
        "c": MAX_AUTO_SCORE,
    }
