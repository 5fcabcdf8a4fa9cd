"""Installing the course's requirements, and detecting imports of other packages."""

import logging
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import fnlab

logger = logging.getLogger(__name__)

# The course directory, if fnlab is installed in editable mode.
PACKAGE_PARENT = Path(fnlab.__file__).resolve().parents[1]


def install_missing_requirements(root: Path) -> bool:
    """Install unsatisfied requirements if fnlab is imported from `root`. Return False on error."""
    if root.resolve() != PACKAGE_PARENT:
        return True
    missing = [str(item) for item in _get_requirements("fnlab") if not _is_satisfied(item)]
    if not missing:
        return True
    logger.info("Installing %s", ", ".join(missing))
    command = [sys.executable, "-m", "pip", "install", "--prefer-binary"]
    uv_executable = os.environ.get("UV")  # set by `uv run`, whose environments have no pip
    if uv_executable:
        command = [uv_executable, "pip", "install", "--python", sys.executable]
    if subprocess.run([*command, "--quiet", *missing]).returncode:
        logger.error("The installation failed. Go online, and run `fnlab update` again.")
        return False
    return True


def find_undeclared_imports(sources: Iterable[str], release_sources: Iterable[str]) -> list[str]:
    """Return the installed modules that `sources` import, but that fnlab does not depend on.

    The standard library and the modules that `release_sources` import are allowed.
    """
    modules = _find_imports(sources) - _find_imports(release_sources) - sys.stdlib_module_names
    if not modules:
        return []
    dependencies = _get_transitive_dependencies("fnlab")
    distributions = metadata.packages_distributions()
    return sorted(
        module
        for module in modules.intersection(distributions)
        if dependencies.isdisjoint(map(canonicalize_name, distributions[module]))
    )


def _find_imports(sources: Iterable[str]) -> set[str]:
    return set(re.findall(r"^[ \t]*(?:import|from) +(\w+)", "\n".join(sources), flags=re.M))


def _get_transitive_dependencies(distribution: str) -> set[str]:
    """Return the canonical names of `distribution` and of all that it depends on."""
    visited = set()
    pending = [distribution]
    while pending:
        name = canonicalize_name(pending.pop())
        if name not in visited:
            visited.add(str(name))
            with suppress(metadata.PackageNotFoundError):
                pending += [requirement.name for requirement in _get_requirements(name)]
    return visited


def _get_requirements(distribution: str) -> list[Requirement]:
    """Return the requirements of `distribution` that apply to this platform, without extras."""
    project_file = PACKAGE_PARENT / "pyproject.toml"
    if distribution == "fnlab" and project_file.exists():  # may be newer than the installation
        lines = tomllib.loads(project_file.read_text("utf-8"))["project"]["dependencies"]
    else:
        lines = metadata.requires(distribution) or []
    return [
        requirement
        for requirement in map(Requirement, lines)
        if not requirement.marker or requirement.marker.evaluate({"extra": ""})
    ]


def _is_satisfied(requirement: Requirement) -> bool:
    try:
        version = metadata.version(requirement.name)
    except metadata.PackageNotFoundError:
        return False
    return requirement.specifier.contains(version, prereleases=True)
