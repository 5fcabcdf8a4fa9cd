"""A course directory: its nbgrader configuration, its source notebooks and its paths."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config, PyFileConfigLoader

from fnlab.courseware.errors import UserError
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.paths import CONFIG_FILE, find_course_root
from fnlab.grading import check_extra_installed
from fnlab.grading.release import support_files

logger = logging.getLogger(__name__)

ATTEMPTS_DIRECTORY = "attempts"
ARCHIVE_DIRECTORY = "archive"
LOCK_FILE = "gradebook.db.lock"


class Step(StrEnum):
    """nbgrader's directories that have a subdirectory for each student."""

    SUBMITTED = "submitted"
    AUTOGRADED = "autograded"
    FEEDBACK = "feedback"


class Course:
    """The course that an nbgrader configuration describes."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.coursedir = CourseDirectory(config=config)
        self.root = Path(self.coursedir.root)
        limits = config.ExecuteApart
        self.execution_config = ExecutionConfig(
            float(limits.get("timeout", ExecutionConfig.timeout)),
            int(limits.get("gigabytes", ExecutionConfig.memory / 1e9) * 1e9),
            bool(limits.get("sandbox", True)),
        )

    @classmethod
    def find(cls, start: Path) -> "Course":
        """Return the course whose directory is `start` or one of its parents."""
        root = find_course_root(start)
        if not (root / CONFIG_FILE).exists():
            raise UserError(
                f"{root} has no {CONFIG_FILE}, so it is a student's copy of the course."
            )
        try:
            config = PyFileConfigLoader(CONFIG_FILE, str(root)).load_config()
        except Exception as error:  # the file is the instructor's Python code
            raise UserError(f"{root / CONFIG_FILE} raises {error!r}. Correct it.") from None
        config.CourseDirectory.root = str(root)
        return cls(config)

    def get_units(self, selectors: Sequence[str] = ()) -> list[str]:
        """Return the units with these names or numbers, or all units if `selectors` is empty."""
        directory = self.root / self.coursedir.source_directory
        paths = directory.glob("[!.]*/*.ipynb")
        units = sorted(path.stem for path in paths if path.stem == path.parent.name)
        if not units:
            raise UserError(f"There are no source notebooks in {directory}.")
        selected = []
        for selector in selectors:
            name = Path(selector).name.lower().removesuffix(".ipynb").zfill(2)
            matches = [unit for unit in units if name in (unit.lower(), unit.partition("_")[0])]
            if not matches:
                raise UserError(f"No unit {selector!r}. Choose from {', '.join(units)}.")
            selected += matches
        return list(dict.fromkeys(selected)) or units

    def get_unit(self, selector: str) -> str:
        """Return the one unit with this name or number."""
        units = self.get_units([selector])
        if len(units) > 1:
            raise UserError(f"Unit {selector!r} is ambiguous. Choose from {', '.join(units)}.")
        return units[0]

    def get_source_directory(self, unit: str) -> Path:
        """Return the directory of a unit's source notebook."""
        return self.root / self.coursedir.source_directory / unit

    def get_source_path(self, unit: str) -> Path:
        """Return the path of a unit's source notebook."""
        return self.get_source_directory(unit) / f"{unit}.ipynb"

    def read_source(self, unit: str) -> NotebookNode:
        """Return a unit's source notebook, which has the solutions and the hidden tests."""
        return nbformat.read(self.get_source_path(unit), 4)

    def get_title(self, unit: str) -> str:
        """Return the first heading of a unit's notebook, or else the unit's name."""
        heading = re.match(r"# (.+)", self.read_source(unit).cells[0].source)
        return heading[1] if heading else unit

    def read_support_files(self, unit: str) -> dict[str, bytes]:
        """Return the files that the source notebook of `unit` declares, by relative path."""
        return support_files.read_support_files(
            self.get_source_directory(unit), self.read_source(unit), self.coursedir.ignore
        )

    def get_execution_config(self, unit: str, *private_paths: Path) -> ExecutionConfig:
        """Return how a unit's notebooks run. They cannot read the course or `private_paths`."""
        paths = (self.root, self.get_source_directory(unit).parent, *private_paths)
        return replace(
            self.execution_config,
            private_directories=tuple(str(path.resolve()) for path in paths),
            files=self.read_support_files(unit),
        )

    def get_step_directory(self, step: Step) -> Path:
        """Return the configured path of submitted/, autograded/ or feedback/."""
        return self.root / getattr(self.coursedir, f"{step}_directory")

    def get_student_directory(self, step: Step, student_id: str, unit: str) -> Path:
        """Return a student's directory for one unit."""
        step_name = getattr(self.coursedir, f"{step}_directory")
        return Path(self.coursedir.format_path(step_name, student_id, unit))

    def list_student_directories(self, step: Step, unit: str) -> dict[str, Path]:
        """Return the existing directories for one unit, by student id."""
        paths = sorted(self.get_step_directory(step).glob(f"[!.]*/{unit}/"))
        return {path.parent.name: path for path in paths}

    def create_private_directory(self, name: str) -> Path:
        """Create a top-level directory that git ignores, whatever the course's .gitignore says."""
        directory = self.root / name
        directory.mkdir(exist_ok=True)
        if not (directory / ".gitignore").exists():
            (directory / ".gitignore").write_bytes(b"*\n")
        return directory

    @contextmanager
    def lock_gradebook(self) -> Iterator[None]:
        """Hold the course's exclusive lock, which is reentrant and ends with the process."""
        check_extra_installed()
        import filelock

        lock = filelock.FileLock(self.root / LOCK_FILE, is_singleton=True)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            logger.info("Waiting for another fnlab command in this course to finish.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
