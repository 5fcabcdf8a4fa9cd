#!/usr/bin/env bash
# Gradescope runs this once, to build its image. uv installs a Python that fnlab is tested with.
set -euo pipefail
install_directory=${FNLAB_HOME:-/opt/fnlab}
if ! command -v uv; then
    apt-get update
    apt-get install -y python3-pip
    python3 -m pip install --target "$install_directory/uv" uv
    PATH=$install_directory/uv/bin:$PATH
fi
export UV_PYTHON_INSTALL_DIR=$install_directory/python UV_LINK_MODE=copy
uv venv --python 3.11 "$install_directory/venv"
uv pip install --python "$install_directory/venv" --compile-bytecode "$(dirname "$0")/package"
