"""A user id for one execution in Gradescope's container, which may have no Landlock."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

# No Debian or Ubuntu account has these ids, and a container's user namespace maps them.
USER_IDS = range(61_000, 64_000)
WORLD_WRITABLE_DIRECTORIES = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")


@contextmanager
def allocate_temporary_user() -> Iterator[int | None]:
    """Yield an unused user id. On exit, kill its processes and delete its files.

    Yield None if this process is not root's, and so cannot change its user.
    """
    if os.geteuid() != 0:
        yield None
        return
    user_id = secrets.choice(USER_IDS)
    while _find_processes(user_id):
        user_id = secrets.choice(USER_IDS)
    try:
        yield user_id
    finally:
        _kill_processes(user_id)
        for directory in WORLD_WRITABLE_DIRECTORIES:
            _delete_files(Path(directory), user_id)


def _find_processes(user_id: int) -> list[psutil.Process]:
    return [
        process
        for process in psutil.process_iter(["uids", "status"])
        if process.info["uids"]
        and process.info["uids"].real == user_id
        and process.info["status"] != psutil.STATUS_ZOMBIE
    ]


def _kill_processes(user_id: int) -> None:
    """Kill the user's processes, including those that left their process group or fork now."""
    while processes := _find_processes(user_id):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _delete_files(directory: Path, user_id: int) -> None:
    """Delete what the user owns in `directory` and in its world-writable subdirectories."""
    for path in directory.glob("*"):
        with suppress(FileNotFoundError):
            status = path.lstat()
            is_directory = stat.S_ISDIR(status.st_mode)
            if status.st_uid == user_id and is_directory:
                shutil.rmtree(path)
            elif status.st_uid == user_id:
                path.unlink()
            elif is_directory and status.st_mode & stat.S_IWOTH:
                _delete_files(path, user_id)
