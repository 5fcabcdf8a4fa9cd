"""Writing an autograder for Gradescope: `fnlab release UNIT --gradescope`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import nbformat

import fnlab
from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cells import is_test_cell
from fnlab.courseware.notebook.metadata import FnlabMetadata
from fnlab.grading.course import Course
from fnlab.grading.release.bundle import TEMPLATE_DIRECTORY, write_zip
from fnlab.grading.release.gradescope_runner import (
    ASSIGNMENT_FILE,
    MAX_MEMORY_BYTES,
    SUPPORT_DIRECTORY,
)
from fnlab.grading.release.package_files import read_package_files
from fnlab.grading.release.student_versions import (
    describe_released_files,
    generate_validated_assignment,
)

logger = logging.getLogger(__name__)

SCRIPTS = ("setup.sh", "run_autograder")


def write_autograder(start: Path, units: Sequence[str], destination: Path) -> str:
    """Write the autograder of one unit to the zip `destination`, and return setup instructions."""
    if len(units) != 1 or destination.suffix.lower() != ".zip":
        raise UserError("Pass one unit and a zip, as in `fnlab release 1 --gradescope 1.zip`.")
    course = Course.find(start)
    [unit] = course.get_units(list(units))
    # Validate at Gradescope's memory limit, at which a correct answer must also pass.
    memory = min(course.execution_config.memory, MAX_MEMORY_BYTES)
    course.execution_config = replace(course.execution_config, memory=memory)
    logger.info("On Gradescope, a notebook can allocate %g MB.", memory / 1e6)
    notebook = generate_validated_assignment(course, unit).notebook
    notebook.metadata.fnlab = FnlabMetadata(timeout=course.execution_config.timeout, memory=memory)

    files = {name: (TEMPLATE_DIRECTORY / name).read_bytes() for name in SCRIPTS}
    files[ASSIGNMENT_FILE] = nbformat.writes(notebook).encode()
    for name, content in course.read_support_files(unit).items():
        files[f"{SUPPORT_DIRECTORY}/{name}"] = content
    pyproject = (course.root / "pyproject.toml").read_bytes()
    package_root = Path(fnlab.__file__).parents[1]
    package_files = read_package_files(package_root, pyproject, files, include_grading=True)
    package_files |= {"pyproject.toml": pyproject, "README.md": b""}
    files |= {f"package/{name}": content for name, content in package_files.items()}
    write_zip(destination, files)

    logger.info("%s", "\n".join(describe_released_files(course, unit)))
    points = sum(cell.metadata.nbgrader.points for cell in filter(is_test_cell, notebook.cells))
    return f"{destination}: {unit}. Give the autograder {points:g} points; grade the rest manually."
