"""The exit statuses of `fnlab update` and `fnlab check`."""

import os
from enum import IntEnum

DETAILED_STATUS_VARIABLE = "FNLAB_DETAILED_EXIT_STATUS"  # set by the server extension


class ExitStatus(IntEnum):
    """The outcome of a command."""

    SUCCESS = 0
    FAILURE = 1
    SUCCESS_WITH_NOTICE = 3  # the student should read the output; argparse uses 2


def get_exit_code(status: ExitStatus) -> int:
    """Return the process's exit code: 0 for any success, unless detailed statuses are requested."""
    if status is ExitStatus.SUCCESS_WITH_NOTICE and not os.environ.get(DETAILED_STATUS_VARIABLE):
        return ExitStatus.SUCCESS
    return status
