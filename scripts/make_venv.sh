#!/usr/bin/env bash
# Makes build/venv, with the Python package's dependencies and the tools that check it.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install_deps.sh package
[[ -x build/venv/bin/pip ]] || /usr/bin/python3 -m venv build/venv
build/venv/bin/python - >build/venv/requirements.txt <<'PYTHON'
import tomllib

with open("pyproject.toml", "rb") as file:
    settings = tomllib.load(file)
project = settings["project"]
wanted = project["dependencies"] + project["optional-dependencies"]["dask"]
print(*wanted, *settings["dependency-groups"]["dev"], sep="\n")
PYTHON
build/venv/bin/pip install --quiet --disable-pip-version-check --no-compile \
  --requirement build/venv/requirements.txt
