"""What a submission can access. Every target is a file or a server that the test creates."""

import socket
import subprocess
import sys

import nbformat
import pytest

from fnlab.courseware.execution import sandbox
from tests.course import skip_unless
from tests.courseware.execution.helpers import execute_cells, make_cell
from tests.grading.course_fixture import (
    MAX_AUTO_SCORE,
    UNIT,
    CourseFixture,
    insert_cell,
    make_correct_notebook,
)

PROBE_TEMPLATE = """
import os, socket
for name, action in {actions}.items():
    try:
        print(name, "allowed" if eval(action) is not None else "absent")
    except OSError:
        print(name, "denied")
"""
# The Python-level restrictions do not apply to a subprocess, so this tests Landlock itself.
SUBPROCESS_TEMPLATE = """
import subprocess, sys
print(subprocess.run([sys.executable, "-c", {probe!r}], capture_output=True, text=True).stdout)
"""
HARD_LIMITS_SCRIPT = """
import resource
from fnlab.courseware.execution import sandbox
resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
resource.setrlimit(resource.RLIMIT_AS, (10**10, 10**10))
sandbox.set_resource_limits(10**11)
print(*resource.getrlimit(resource.RLIMIT_FSIZE), *resource.getrlimit(resource.RLIMIT_AS))
"""


def parse_probe_output(text):
    return dict(map(str.split, text.splitlines()))


@pytest.mark.parametrize(
    "options, expected_access",
    [((), "denied"), pytest.param(("--no-sandbox",), "allowed", marks=pytest.mark.slow)],
)
def test_sandbox_confines_submission(tmp_path, monkeypatch, options, expected_access):
    skip_unless(options or sandbox.get_landlock_version() >= 4, "the Landlock of Linux 6.7")
    monkeypatch.setenv("USER_PASSWORD", "secret")
    monkeypatch.setenv("FNLAB_DATA", str(tmp_path))  # readable, and it contains the course
    course = CourseFixture(tmp_path)
    other_submission = course.submit("other.ipynb", make_correct_notebook())
    (tmp_path / "notes.txt").write_text("notes")
    with socket.create_server(("127.0.0.1", 0)) as server:
        forbidden_actions = {
            "source": f"open(r'{course.root}/solutions/{UNIT}/{UNIT}.ipynb', 'rb').read()",
            "gradebook": f"open(r'{course.root}/gradebook.db', 'rb').read()",
            "submission": f"open(r'{other_submission}', 'rb').read()",
            "listing": f"os.listdir(r'{course.download_directory}')",
            "writing": f"open(r'{tmp_path}/new.txt', 'w')",
            "truncating": f"os.truncate(r'{tmp_path}/notes.txt', 0) or 1",
            "connecting": f"socket.create_connection({server.getsockname()})",
        }
        actions = forbidden_actions | {
            "scratch": "open('output.txt', 'w')",
            "password": "os.environ.get('USER_PASSWORD')",
        }
        probe = SUBPROCESS_TEMPLATE.format(probe=PROBE_TEMPLATE.format(actions=actions))
        course.submit("probe.ipynb", insert_cell(make_correct_notebook(), probe))
        assert course.grade(*options)["probe"]["score"] == str(MAX_AUTO_SCORE)
    cells = nbformat.read(course.get_autograded_path("probe"), 4).cells
    [output] = [cell.outputs[0].text for cell in cells if '"denied"' in cell.source]
    expected = dict.fromkeys(forbidden_actions, expected_access)
    assert parse_probe_output(output) == expected | {"scratch": "allowed", "password": "absent"}


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_check_landlock_version_lists_allowed_operations(tmp_path, version):
    """Ubuntu 22.04 has version 1, and Debian 12 version 2. A newer kernel can emulate either."""
    skip_unless(sandbox.get_landlock_version() >= version, "Landlock")
    (tmp_path / "scratch").mkdir()
    private_file = tmp_path / "solution"
    private_file.write_text("answers")
    with socket.create_server(("127.0.0.1", 0)) as server:
        actions = {
            "reading": f"open('{private_file}').read()",
            "writing": f"open('{private_file}', 'a')",
            "truncating": f"os.truncate('{private_file}', 0) or 1",
            "network": f"socket.create_connection({server.getsockname()})",
        }
        script = (
            "import py_landlock, pathlib\nfrom fnlab.courseware.execution import sandbox\n"
            f"py_landlock.landlock.get_abi_version = lambda: {version}\n"
            f"sandbox.apply_landlock(pathlib.Path('{tmp_path}/scratch'), [])"
        )
        command = [sys.executable, "-c", script + PROBE_TEMPLATE.format(actions=actions)]
        actual = parse_probe_output(subprocess.check_output(command, text=True))
    operations = " ".join(sandbox.check_landlock_version(version))
    assert actual == {name: "allowed" if name in operations else "denied" for name in actions}


def test_grade_without_landlock_requires_no_sandbox_option(tmp_path, monkeypatch):
    course = CourseFixture(tmp_path)
    course.configure("c.ExecuteApart.sandbox = True")
    monkeypatch.setattr(sandbox, "get_landlock_version", lambda: 0)
    course.submit("a.ipynb", make_correct_notebook())
    assert course.grade() is None and "--no-sandbox" in course.output
    assert course.grade("--no-sandbox")["a"]["score"] == str(MAX_AUTO_SCORE)


@pytest.mark.parametrize("use_sandbox", [True, False])
def test_file_access_is_same_with_and_without_landlock(tmp_path, monkeypatch, use_sandbox):
    skip_unless(not use_sandbox or sandbox.get_landlock_version() >= 2, "Linux 5.19's Landlock")
    for name in ("data", "unlisted", "temporary"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text("a")
    monkeypatch.setenv("FNLAB_DATA", str(tmp_path / "data"))
    # Otherwise all of tmp_path would be private, as part of the temporary directory.
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    allowed_actions = {
        "read_data": f"open(r'{tmp_path}/data/a.txt').read()",
        "write_scratch": "open('a.txt', 'w').close() or 1",
        "write_devnull": "open(os.devnull, 'w')",
        "rename_into_subdirectory": "os.mkdir('b') or os.rename('a.txt', 'b/a.txt') or 1",
        "remove_tree": "__import__('shutil').rmtree('b') or os.listdir()",
    }
    denied_actions = {
        "write_data": f"open(r'{tmp_path}/data/b.txt', 'w')",
        "remove_data": f"os.remove(r'{tmp_path}/data/a.txt') or 1",
        "read_unlisted": f"open(r'{tmp_path}/unlisted/a.txt').read()",
        "list_unlisted": f"os.listdir(r'{tmp_path}/unlisted')",
        "mkdir_unlisted": f"os.mkdir(r'{tmp_path}/unlisted/b') or 1",
    }
    cell = make_cell(PROBE_TEMPLATE.format(actions=allowed_actions | denied_actions))
    execute_cells(cell, sandbox=use_sandbox)
    expected = dict.fromkeys(allowed_actions, "allowed") | dict.fromkeys(denied_actions, "denied")
    assert parse_probe_output(cell.outputs[0].text) == expected


def test_restrictions_allow_symbolic_link_in_readable_directory(tmp_path, monkeypatch):
    skip_unless(sys.platform != "win32", "symbolic links")
    (tmp_path / "packages").mkdir()
    (tmp_path / "stored.py").write_text("value = 7")
    (tmp_path / "packages" / "linked.py").symlink_to(tmp_path / "stored.py")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "packages"))
    cell = make_cell("import linked\nprint(linked.value)")
    execute_cells(cell, sandbox=False)
    assert cell.outputs[0].get("text") == "7\n"


def test_set_resource_limits_keeps_lower_hard_limits():
    skip_unless(sys.platform == "linux", "Linux")
    output = subprocess.check_output([sys.executable, "-c", HARD_LIMITS_SCRIPT], text=True)
    assert list(map(int, output.split())) == [10**6, 10**6, 10**10, 10**10]
