"""A student's clone has fnlab/grading, but not the packages of the extra."""

import subprocess
import sys

import pytest

from fnlab.grading import EXTRA_MODULES
from tests.grading.course_fixture import make_correct_notebook


@pytest.mark.parametrize("absent", EXTRA_MODULES)
def test_grading_command_without_extra_names_install_command(course, monkeypatch, absent):
    monkeypatch.setitem(sys.modules, absent, None)
    for command in (
        ["release", "1"],
        ["grade", "1", course.submit("a.ipynb", make_correct_notebook())],
    ):
        assert course.run(*command) == 1
        assert (
            "fnlab[grading]" in course.output.splitlines()[-1] and "Traceback" not in course.output
        )
    assert not (course.root / "gradebook.db").exists()


def test_server_extension_imports_neither_extra_nor_plotting_libraries():
    script = f"""import sys
sys.modules.update(dict.fromkeys({EXTRA_MODULES}))
import fnlab.courseware.student.server_extension, fnlab.grading.formgrader
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"matplotlib", "pandas", "sklearn"} & set(loaded)
