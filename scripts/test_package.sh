#!/usr/bin/env bash
# Tests what users install, from the objects in build/release: the C++ package, the .deb and the
# Python package. Run scripts/test.sh first. What comes from PyPI goes to build/venv.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=$PWD/build/venv
scripts/install_deps.sh package
[[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
pip_install() { "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"; }

"$venv/bin/python" - >"$venv/requirements.txt" <<'PYTHON'
import tomllib

with open("pyproject.toml", "rb") as file:
    settings = tomllib.load(file)
project = settings["project"]
wanted = project["dependencies"] + project["optional-dependencies"]["dask"]
print(*wanted, *settings["dependency-groups"]["test"], sep="\n")
PYTHON
pip_install nanobind
pip_install -r "$venv/requirements.txt" &
installing=$!
cmake --preset release -DSYSTOLAB_PYTHON_MODULE=ON -DPython_EXECUTABLE="$venv/bin/python"
cmake --build --preset release --parallel "$(nproc)" --target systolab systolab_library systolab_python
wait "$installing"

site=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
rm -rf "$site/systolab" "$site/systolab_report"
cmake --install build/release --component python --prefix "$site" >/dev/null

"$venv/bin/mypy" python/systolab examples/pick_array.py &
checking=$!
# Without `pythonpath`, the tests import only what was installed.
status=0
"$venv/bin/pytest" -q -p no:cacheprovider -o pythonpath= --systolab="$venv/bin/systolab" \
  library python || status=$?
wait "$checking"
exit "$status"
