"""Starting JupyterLab in a course directory: `fnlab lab`."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from fnlab.courseware.paths import START_PAGE


def launch_lab(root: Path, options: Sequence[str]) -> None:
    """Update the course directory `root`, and then serve it in JupyterLab with `options`."""
    # The update may replace this package, so it runs in a subprocess. A failure is not fatal.
    subprocess.run([sys.executable, "-m", "fnlab", "update"], cwd=root)
    os.chdir(root)
    # A 0.5.0 installation enables an extension module that no longer exists. This configuration
    # disables that one, and enables the current one.
    config_paths = [str(Path(__file__).with_name("jupyter")), os.environ.get("JUPYTER_CONFIG_PATH")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, config_paths))
    from jupyterlab.labapp import LabApp

    arguments = [f"--LabApp.default_url=/lab/tree/{START_PAGE}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        arguments.append("--allow-root")
    sys.argv[1:] = [*arguments, *options]
    LabApp.launch_instance()
