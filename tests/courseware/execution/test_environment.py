"""The environment variables that cells can read. No test here opens a connection."""

import pytest

from fnlab.courseware.execution import processes
from fnlab.courseware.execution.environment import build_environment
from tests.courseware.execution.helpers import execute_cells, make_cell

PROXY_URL = "http://user:proxy-password@proxy.invalid:3128"
SETUP_SOURCE = """import os, urllib.request
print(len(os.environ["HTTPS_PROXY"]))
urllib.request.urlopen("data:,").close()"""
PROBE_SOURCE = """import pathlib, subprocess, sys
print(dict(os.environ), urllib.request.getproxies())
print(subprocess.check_output([sys.executable, "-c", "import os; print(os.environ)"]))
print([vars(handler) for handler in getattr(urllib.request._opener, "handlers", [])])
if sys.platform == "linux":
    print(pathlib.Path("/proc/self/environ").read_bytes())"""


@pytest.mark.parametrize(
    "name",
    ["HOMEBREW_GITHUB_API_TOKEN", "USER_PASSWORD", "PATH_TOKEN", "FNLAB_TOKEN", "PYTHONOPTIMIZE"],
)
def test_build_environment_matches_exact_names(monkeypatch, name):
    monkeypatch.setenv(name, "1")
    environment = build_environment()
    assert name not in environment and "PATH" in environment


@pytest.mark.parametrize(
    "can_fork", [processes.CAN_FORK, pytest.param(False, marks=pytest.mark.slow)]
)
def test_proxy_variables_reach_setup_cell_only(monkeypatch, can_fork):
    monkeypatch.setattr(processes, "CAN_FORK", can_fork)
    monkeypatch.setenv("HTTPS_PROXY", PROXY_URL)
    notebook = execute_cells(make_cell(PROBE_SOURCE), setup_source=SETUP_SOURCE)
    [setup_output], [probe_output] = (cell.outputs for cell in notebook.cells)
    assert int(setup_output.text) == len(PROXY_URL)
    assert "PATH" in probe_output.text and "proxy-password" not in probe_output.text
