"""The environment variables of the processes that run cells.

The grader's environment may hold credentials, so variables are allowed by their exact names.
"""

import os
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from fnlab._numerics import cache

INHERITED_VARIABLES = (
    *("PATH", "HOME", "USER", "LD_LIBRARY_PATH", "LD_PRELOAD", "OPENBLAS_CORETYPE"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_NUMERIC", "LC_TIME"),
    *("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTHONUTF8"),
    *("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "MPLCONFIGDIR"),
    *("FNLAB_DATA", "FNLAB_OFFLINE"),
    # Windows
    *("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "APPDATA", "LOCALAPPDATA", "TEMP"),
    *("USERNAME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH"),
)
# Only the set-up cell, which downloads the data, gets these. A proxy URL may hold a password.
NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)


def build_environment() -> dict[str, str]:
    """Return the fork server's initial environment, which students' code can read."""
    environment = _select_variables(INHERITED_VARIABLES)
    if environment.get("FNLAB_DATA"):
        environment["FNLAB_DATA"] = str(Path(environment["FNLAB_DATA"]).expanduser().resolve())
    return environment | {
        "FNLAB_CACHE": str(cache.folder().resolve()),
        "JOBLIB_MULTIPROCESSING": "0",  # n_jobs=-1 then runs sequentially
        "MKL_NUM_THREADS": "1",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONHASHSEED": "0",
    }


def get_network_variables() -> dict[str, str]:
    """Return this process's proxy and certificate variables."""
    return _select_variables(NETWORK_VARIABLES)


@contextmanager
def set_network_variables(variables: Mapping[str, str]) -> Iterator[None]:
    """Set `variables` inside the block only.

    They must not be in the initial environment, which stays readable in /proc/self/environ.
    """
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        urllib.request.install_opener(None)  # the default opener caches the proxies


def _select_variables(names: tuple[str, ...]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
