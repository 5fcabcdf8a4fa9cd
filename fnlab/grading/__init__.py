"""The instructor's tools, built on nbgrader. No bundle contains this package.

`grade.py` is the entry point. A submission passes through these modules, in this order:

1. `submissions.discovery` lists each submitter's files in a download.
2. `submissions.importer` stores them as an immutable attempt of a student (`identity`).
3. `submissions.selection` selects the attempt to grade, or reports a conflict.
4. `autograde` reconstructs and executes its notebook, with `fnlab.courseware`.
5. `gradebook.repository` saves the scores, and flags manual grades that have become stale.
6. `gradebook.results` reads the scores back, and applies the late penalty.
7. `reports` writes grades.csv, the feedback pages and the files for the LMS.
"""

from importlib.util import find_spec

from fnlab.courseware.errors import UserError

EXTRA_MODULES = ("filelock", "latex2mathml")  # what fnlab[grading] adds to fnlab


def check_extra_installed() -> None:
    """Raise a UserError with the install commands if fnlab[grading] is not installed.

    `EXTRA_MODULES` are imported inside functions, because JupyterLab loads the formgrader
    handlers in a student's clone too.
    """
    if not all(map(find_spec, EXTRA_MODULES)):
        raise UserError(
            "This needs fnlab[grading]. In the course directory, run `uv sync --extra grading`, "
            '`make grading` or `pip install -e ".[grading]"`.'
        )
