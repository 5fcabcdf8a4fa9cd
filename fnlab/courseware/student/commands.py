"""The commands `fnlab lab`, `fnlab update` and `fnlab check`.

Modules that need third-party packages are imported late: an update may have to install them first.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fnlab.courseware.paths import find_course_root
from fnlab.courseware.student.bundle_install import check_not_nested, unpack_bundle
from fnlab.courseware.student.exit_status import ExitStatus, get_exit_code
from fnlab.courseware.student.lab import launch_lab
from fnlab.courseware.student.release_stamp import check_directory_is_current

if TYPE_CHECKING:
    from fnlab.courseware.student.update import Change, ChangeType


def run_lab(options: argparse.Namespace) -> int:
    """Run `fnlab lab`, and return its exit code."""
    root = find_course_root(Path.cwd())
    check_not_nested(root)
    launch_lab(root, options.others)
    return ExitStatus.SUCCESS


def run_update(options: argparse.Namespace) -> int:
    """Run `fnlab update`, and return its exit code."""
    root = find_course_root(Path.cwd())
    check_not_nested(root)
    if options.bundle:
        unpack_bundle(options.bundle, root)
        return _update_in_subprocess(root)
    check_directory_is_current(root)
    return _update_working_copies(root)


def run_check(options: argparse.Namespace) -> int:
    """Run `fnlab check`, and return its exit code."""
    from fnlab.courseware.execution.processes import preload_fork_server

    preload_fork_server()
    from fnlab.courseware.student.check import check_notebook

    report = check_notebook(options.notebook)
    print(report)
    return get_exit_code(report.status)


def _update_working_copies(root: Path) -> int:
    from fnlab.courseware.student.dependencies import install_missing_requirements

    has_requirements = install_missing_requirements(root)
    from fnlab.courseware.student.git_pull import finish_pull
    from fnlab.courseware.student.update import ChangeType, CourseUpdater

    change_types = _print_changes(finish_pull(root))
    if ChangeType.PULLED in change_types:
        exit_code = _update_in_subprocess(root)
        if exit_code == ExitStatus.SUCCESS_WITH_NOTICE:
            change_types.add(ChangeType.REPLACED)
        elif exit_code != ExitStatus.SUCCESS:
            return exit_code
    else:
        change_types = _print_changes(CourseUpdater(root).update_all())
        if change_types <= {ChangeType.RENAMED}:
            print("Your notebooks are up to date.")

    if ChangeType.FAILED in change_types or not has_requirements:
        return ExitStatus.FAILURE
    if ChangeType.REPLACED in change_types:
        return get_exit_code(ExitStatus.SUCCESS_WITH_NOTICE)
    return ExitStatus.SUCCESS


def _update_in_subprocess(root: Path) -> int:
    """Continue with the fnlab package in `root`, which has just replaced the running one."""
    return subprocess.run([sys.executable, "-m", "fnlab", "update"], cwd=root).returncode


def _print_changes(changes: Iterable["Change"]) -> set["ChangeType"]:
    """Print each change as it happens, and return the types that occurred."""
    change_types = set()
    for change in changes:
        print(change, flush=True)
        change_types.add(change.type)
    return change_types
