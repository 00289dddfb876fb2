#!/usr/bin/env bash
# Tests what users install, from the objects in build/release: the C++ package, the .deb and the
# Python package. Run scripts/test.sh first.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=$PWD/build/venv
scripts/make_venv.sh
cmake --preset release -DSYSTOLAB_PYTHON_MODULE=ON -DPython_EXECUTABLE="$venv/bin/python"
cmake --build --preset release --parallel "$(nproc)" --target systolab systolab_library systolab_python

site=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
rm -rf "$site/systolab" "$site/systolab_report"
cmake --install build/release --component python --prefix "$site" >/dev/null

# Without `pythonpath`, the tests import only what was installed.
"$venv/bin/pytest" -q -p no:cacheprovider -o pythonpath= --systolab="$venv/bin/systolab" \
  library python
