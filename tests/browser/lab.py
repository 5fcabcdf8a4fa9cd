"""Running JupyterLab on loopback, and opening a notebook in it."""

import json
import os
import secrets
import socket
import subprocess
import time

TIMEOUT_MS = 120_000
SETTINGS_PATH = "lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"


class LabServer:
    """A context manager that runs `fnlab lab`. A restart keeps the port and the token."""

    def __init__(self, course_root, jupyter_directory):
        self._course_root = course_root
        self._jupyter_directory = jupyter_directory
        self._token = secrets.token_hex()
        with socket.create_server(("127.0.0.1", 0)) as unused_socket:
            self._port = unused_socket.getsockname()[1]
        settings_path = jupyter_directory / SETTINGS_PATH
        settings_path.parent.mkdir(parents=True)
        settings_path.write_text('{"windowingMode": "none"}')  # renders off-screen cells too

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception_info):
        self.stop()

    def start(self):
        command = [
            *("fnlab", "lab", "--no-browser", "--ip=127.0.0.1", f"--port={self._port}"),
            # Disable JupyterLab's requests to public hosts for news, updates and extensions.
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
        ]
        environment = os.environ | {
            "JUPYTER_TOKEN": self._token,
            "JUPYTER_CONFIG_DIR": self._jupyter_directory,
            "JUPYTER_RUNTIME_DIR": self._jupyter_directory,
        }
        with (self._jupyter_directory / "log").open("a") as log:
            self._process = subprocess.Popen(
                command, cwd=self._course_root, env=environment, stdout=log, stderr=log
            )
        try:
            self._base_url = self._wait_for_base_url()
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self._process.terminate()
        self._process.wait(60)

    def get_url(self, path):
        """Return the URL of `path`, with the token that logs in."""
        return f"{self._base_url}{path}?token={self._token}&reset"

    def _wait_for_base_url(self):
        directory = self._jupyter_directory
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not list(directory.glob("jpserver-*.html")):  # written just after the .json file
            is_starting = self._process.poll() is None and time.monotonic() < deadline
            assert is_starting, (directory / "log").read_text()
            time.sleep(0.2)
        return json.loads(next(directory.glob("jpserver-*.json")).read_text())["url"]


def open_notebook(page, url):
    page.goto(url)
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
