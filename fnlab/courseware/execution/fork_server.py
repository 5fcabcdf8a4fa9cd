"""The program that runs cells. It reads a set-up request from stdin, and then one job per line."""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib
import psutil

import fnlab
from fnlab._numerics import cache
from fnlab.courseware.execution import check_runner, sandbox
from fnlab.courseware.execution.environment import set_network_variables
from fnlab.courseware.execution.ipc import Channel, Message
from fnlab.courseware.execution.protocol import MessageType
from fnlab.courseware.execution.restrictions import apply_restrictions
from fnlab.courseware.execution.shell import Shell

PRELOADED_MODULES = ("fnlab.plots", "matplotlib.pyplot", "matplotlib_inline.backend_inline")


def main() -> None:
    """Run the set-up cell once, and fork for each job. Without fork, serve one job and exit."""
    shell = Shell.create_instance()
    _preload_libraries(shell)
    can_fork = _handle_setup_request(shell)
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_descriptor, 1)
    if not can_fork:
        _serve_job(json.loads(sys.stdin.readline()), shell, null_descriptor)
        return
    gc.freeze()  # otherwise garbage collection in a child copies every shared page
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if os.fork() == 0:
            try:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.setsid()
                _serve_job(json.loads(line), shell, null_descriptor)
            finally:
                os._exit(0)
    for child in psutil.Process().children(recursive=True):  # the client has closed stdin
        with suppress(psutil.Error):
            child.kill()
    os._exit(0)  # skips interpreter finalization, for which the client would wait


def _preload_libraries(shell: Shell) -> None:
    """Load modules, fonts and the renderer once, outside every submission's limits."""
    for name in PRELOADED_MODULES:
        importlib.import_module(name)
    for name in fnlab.__all__:
        getattr(fnlab, name)
    shell.execute_cell("from fnlab.plots import curves as _\n_([0, 1], {'a': [0, 1]}, 'x', 'y')")


def _handle_setup_request(shell: Shell) -> bool:
    """Run the set-up cell, write its outputs to stdout, and return whether to fork.

    The request holds the proxy variables, so no reference to it may outlive this function.
    """
    request = json.loads(sys.stdin.readline())
    os.chdir(request["working_directory"])
    with set_network_variables(request["network_variables"]):
        outputs = shell.execute_cell(request["source"])
    print(json.dumps(outputs), flush=True)
    return bool(request["can_fork"])


def _serve_job(job: dict[str, Any], shell: Shell, null_descriptor: int) -> None:
    """Connect to the executor, and handle its requests until it disconnects."""
    channel = Channel(socket.create_connection(("127.0.0.1", job["port"])))
    reply: Message = {"type": MessageType.READY, "token": job["token"], "pid": os.getpid()}
    try:
        _detach_standard_streams(null_descriptor)
        _confine_process(job)
    except Exception:
        reply.update(type=MessageType.SANDBOX_ERROR, error=traceback.format_exc(0))
    with suppress(EOFError, OSError):
        while True:
            request = channel.exchange_message(reply)
            try:
                reply = _handle_request(request, shell, channel)
            except MemoryError:
                reply = {"type": MessageType.OUT_OF_MEMORY}


def _handle_request(request: Message, shell: Shell, channel: Channel) -> Message:
    match request["type"]:
        case MessageType.RUN_CELL:
            outputs = shell.execute_cell(request["source"])
            return {"type": MessageType.CELL_OUTPUTS, "outputs": outputs}
        case MessageType.RUN_TEST:
            result = check_runner.run_test(request["source"], shell.user_ns, channel)
            return {"type": MessageType.CHECK_RESULT, "result": result}
        case _:
            return check_runner.handle_test_request(request, shell.user_ns)


def _detach_standard_streams(null_descriptor: int) -> None:
    os.dup2(null_descriptor, 0)
    os.dup2(null_descriptor, 2)
    sys.stdin = open(os.devnull)  # noqa: SIM115 (the old object's buffer may hold other jobs)


def _confine_process(job: dict[str, Any]) -> None:
    """Enter the scratch directory, and apply the limits, the sandbox and the restrictions."""
    scratch_directory = Path(job["scratch_directory"]).resolve()
    private_directories = [Path(path).resolve() for path in job["private_directories"]]
    home_directory = Path.home().resolve()
    cache_directories = [Path(matplotlib.get_cachedir()).resolve(), cache.folder().resolve()]
    os.chdir(scratch_directory)
    os.environ.update(HOME=str(scratch_directory), TMPDIR=str(scratch_directory), FNLAB_OFFLINE="1")
    tempfile.tempdir = None
    sandbox.set_resource_limits(job["memory"])
    if job["user"] is not None:
        _switch_user(job["user"], scratch_directory)
    if job["sandbox"]:
        sandbox.apply_landlock(scratch_directory, private_directories)
    apply_restrictions(
        readable_paths=sandbox.get_readable_paths(),
        writable_paths=[scratch_directory, *cache_directories],
        private_paths=[*private_directories, home_directory],
    )
    sys.path.insert(0, str(scratch_directory))


def _switch_user(user_id: int, scratch_directory: Path) -> None:
    for path in (scratch_directory, *scratch_directory.rglob("*")):
        os.chown(path, user_id, user_id)
    os.setgroups([])
    os.setgid(user_id)
    os.setuid(user_id)


if __name__ == "__main__":
    main()
