"""Restricting plain `nbgrader generate_assignment` to the declared files.

nbgrader's converter copies every file in a source directory, and converts every notebook. An
existing nbgrader_config.py gives fnlab only a preprocessor, which calls these two functions.
"""

import filecmp
from pathlib import Path

from nbgrader.converters import GenerateAssignment, NbGraderException

from fnlab.courseware.errors import UserError
from fnlab.courseware.paths import write_atomically
from fnlab.grading.course import Course
from fnlab.grading.release.student_versions import clean_release_directory, describe_released_files
from fnlab.grading.release.support_files import find_undeclared_files


def select_source_notebooks(converter: GenerateAssignment) -> None:
    """Make `converter` convert only UNIT/UNIT.ipynb, and check each unit's declaration.

    Call this before the conversion starts, so that an error changes no file.
    """
    course = Course(converter.config)
    try:
        for directory, paths in converter.assignments.items():
            unit = Path(directory).name
            paths[:] = [path for path in paths if Path(path).name == f"{unit}.ipynb"]
            if not paths:
                raise UserError(f"The source notebook in {directory} must be named {unit}.ipynb.")
            course.read_support_files(unit)
    except UserError as error:
        converter.log.error("%s", error)
        raise NbGraderException(str(error)) from error


def sync_support_files(converter: GenerateAssignment, unit: str) -> None:
    """Remove the undeclared files that `converter` has copied, and add the declared ones."""
    course = Course(converter.config)
    coursedir = converter.coursedir
    source_directory = course.get_source_directory(unit)
    release_directory = Path(coursedir.format_path(coursedir.release_directory, ".", unit))
    # An older configuration releases to assignments/, where a user's own files must be kept.
    copy_ignore_patterns = [*coursedir.ignore, "*.ipynb"]
    source_notebook = course.read_source(unit)
    for name in find_undeclared_files(source_directory, source_notebook, copy_ignore_patterns):
        path = release_directory / name
        if path.is_file() and filecmp.cmp(path, source_directory / name, shallow=False):
            path.unlink()
    clean_release_directory(course, unit)
    for name, content in course.read_support_files(unit).items():
        if not (release_directory / name).exists():  # nbgrader copies no notebook or ignored file
            write_atomically(release_directory / name, content)
    for line in describe_released_files(course, unit):
        converter.log.info("%s", line)
