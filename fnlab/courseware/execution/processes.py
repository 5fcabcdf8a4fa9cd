"""Starting, messaging and stopping the processes that run cells."""

import atexit
import json
import math
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from fnlab.courseware.errors import UserError
from fnlab.courseware.execution.environment import build_environment, get_network_variables
from fnlab.courseware.execution.ipc import Channel, Message
from fnlab.courseware.execution.protocol import MessageType, Output, OutputKind

CAN_FORK = sys.platform == "linux"  # macOS has fork, but its numerical libraries are not fork-safe
STARTUP_TIMEOUT = 60  # seconds


class ExecutionSetupError(UserError):
    """The machine or the source notebook is at fault, so no score may be recorded."""


class ExecutionAbortedError(Exception):
    """A process exceeded a limit or exited. The message is a predicate: "ran out of memory"."""


@dataclass(frozen=True)
class ExecutionConfig:
    """The limits and the files with which a notebook is executed."""

    timeout: float = 120  # seconds per cell
    memory: int = 2_000_000_000  # bytes, in addition to what the set-up cell uses
    sandbox: bool = True
    private_directories: tuple[str, ...] = ()  # unreadable, even inside a readable directory
    files: dict[str, bytes] = field(default_factory=dict)  # written to the working directory
    user: int | None = None  # the user id to switch to; requires root
    budget: float = math.inf  # approximate limit for the whole notebook, in seconds


class Deadline(NamedTuple):
    """A timeout in seconds, counted from a `time.monotonic()` value."""

    start_time: float
    timeout: float


class CellProcess:
    """A confined process in which the set-up cell has run, with its own scratch directory."""

    def __init__(self, setup_source: str, config: ExecutionConfig) -> None:
        self._scratch_directory = _create_temporary_directory(config.files)
        if CAN_FORK:
            self._server = _get_shared_server(setup_source, config)
        else:
            self._server = _ForkServer(setup_source, config)
        self.setup_outputs = self._server.setup_outputs
        token = secrets.token_hex()
        job = {
            "token": token,
            "scratch_directory": self._scratch_directory.name,
            "memory": config.memory,
            "sandbox": config.sandbox,
            "user": config.user,
            "private_directories": [*config.private_directories, tempfile.gettempdir()],
        }
        try:
            with socket.create_server(("127.0.0.1", 0)) as listener:
                listener.settimeout(STARTUP_TIMEOUT)
                self._server.send_message(job | {"port": listener.getsockname()[1]})
                self._channel = Channel(listener.accept()[0])
            handshake = self._channel.receive_message(time.monotonic() + STARTUP_TIMEOUT)
        except (OSError, EOFError, ValueError) as error:
            raise ExecutionSetupError(f"The notebook's process did not start: {error!r}") from None
        if handshake.get("token") != token:
            raise ExecutionSetupError("Another program connected to the notebook process's port.")
        self._pid = handshake["pid"]  # also the id of its process group
        if handshake["type"] == MessageType.SANDBOX_ERROR:
            self.stop()
            raise ExecutionSetupError(f"The sandbox could not be set up: {handshake['error']}")

    def exchange_message(self, message: Message, deadline: Deadline) -> Message:
        """Send `message` and return the reply, or raise ExecutionAbortedError."""
        try:
            reply = self._channel.exchange_message(message, deadline.start_time + deadline.timeout)
        except TimeoutError:
            raise ExecutionAbortedError(
                f"took longer than {deadline.timeout:.3g} seconds"
            ) from None
        except (OSError, EOFError):
            raise ExecutionAbortedError("ended its Python process") from None
        except (ValueError, RecursionError):
            raise ExecutionAbortedError("gave a result that is too large or unreadable") from None
        if reply["type"] == MessageType.OUT_OF_MEMORY:
            raise ExecutionAbortedError("ran out of memory")
        return reply

    def stop(self) -> None:
        """Kill the process group, and delete the scratch directory."""
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGKILL)
        if not CAN_FORK:
            self._server.stop()
        self._channel.connection.close()
        self._scratch_directory.cleanup()


class _ForkServer:
    """The client side of a `fork_server` process. Without fork, it serves a single job itself."""

    def __init__(self, setup_source: str, config: ExecutionConfig) -> None:
        self._working_directory = _create_temporary_directory(config.files)
        self._stdin_lock = Lock()
        preloaded = _preloaded_processes.pop(repr(build_environment()), None)
        self.process = preloaded or _spawn_server_process()
        atexit.register(self.stop)
        try:
            self.setup_outputs = self._run_setup_cell(setup_source)
        except ExecutionSetupError:
            self.stop()
            raise

    def send_message(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        with self._stdin_lock:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def stop(self) -> None:
        atexit.unregister(self.stop)
        if not CAN_FORK:
            self.process.kill()
        with suppress(ValueError):  # already stopped
            self.process.communicate()  # on EOF, the server kills its children and exits
        self._working_directory.cleanup()

    def _run_setup_cell(self, source: str) -> list[Output]:
        request = {
            "source": source,
            "working_directory": self._working_directory.name,
            "network_variables": get_network_variables(),
            "can_fork": CAN_FORK,
        }
        with suppress(OSError):  # the server has exited, which the empty reply shows
            self.send_message(request)
        assert self.process.stdout
        reply = self.process.stdout.readline()
        prefix = "The set-up cell fails on this machine"
        if not reply:
            raise ExecutionSetupError(f"{prefix}: {sys.executable} could not start fnlab")
        outputs = [Output(*fields) for fields in json.loads(reply)]
        for output in outputs:
            if output.kind == OutputKind.ERROR:
                raise ExecutionSetupError(f"{prefix}: {output.content}")
        return outputs


_servers: dict[str, _ForkServer] = {}
_servers_lock = Lock()
_preloaded_processes: dict[str, subprocess.Popen[bytes]] = {}  # by the repr of their environment


def preload_fork_server() -> None:
    """Start a server process now, so that its imports run in parallel with this process's."""
    if not _preloaded_processes and not _servers:
        _preloaded_processes[repr(build_environment())] = _spawn_server_process()


@atexit.register
def _kill_preloaded_processes() -> None:
    for process in _preloaded_processes.values():
        process.kill()


def _spawn_server_process() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "fnlab.courseware.execution.fork_server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=tempfile.gettempdir(),
        env=build_environment(),
        start_new_session=True,
    )


def _get_shared_server(setup_source: str, config: ExecutionConfig) -> _ForkServer:
    """Return the server for `setup_source` and `config.files`. Only the latest is cached."""
    key = repr((setup_source, config.files, build_environment(), get_network_variables()))
    with _servers_lock:
        if key not in _servers or _servers[key].process.poll() is not None:
            for server in _servers.values():
                server.stop()
            _servers.clear()
            _servers[key] = _ForkServer(setup_source, config)
        return _servers[key]


def _create_temporary_directory(files: dict[str, bytes]) -> tempfile.TemporaryDirectory[str]:
    directory = tempfile.TemporaryDirectory(prefix="fnlab-", ignore_cleanup_errors=True)
    for name, content in files.items():
        path = Path(directory.name, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return directory
