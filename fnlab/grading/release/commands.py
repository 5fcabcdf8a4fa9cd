"""The command `fnlab release`."""

import argparse
from pathlib import Path

from fnlab.courseware.errors import UserError


def run_release(options: argparse.Namespace) -> int:
    """Run `fnlab release` and return its exit status. Imports are deferred, as they are slow."""
    if sum(map(bool, (options.check, options.bundle, options.gradescope))) > 1:
        raise UserError("Pass only one of --check, --bundle and --gradescope.")
    if options.gradescope:
        from fnlab.grading.release.gradescope import write_autograder

        print(write_autograder(Path.cwd(), options.units, options.gradescope))
        return 0
    if options.bundle:
        from fnlab.grading.release.bundle import write_bundle

        units = write_bundle(Path.cwd(), options.units, options.bundle)
        print(f"{options.bundle}: {', '.join(units)}")
        return 0

    from fnlab.grading.release.student_versions import format_release_status, release_assignments

    exit_status = 0
    for path, status in release_assignments(Path.cwd(), options.units, options.check):
        print(format_release_status(path, status))
        if status.is_failure:
            exit_status = 1
    return exit_status
