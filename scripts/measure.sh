#!/usr/bin/env bash
# Measures every figure of docs/performance.md in one run and prints its tables. Installs what is
# missing first, onnxruntime and SCALE-Sim under build/. Needs an idle machine; see --help.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
peers=$root/build/peers

"$root/scripts/install_deps.sh" build peers
cmake -S "$root" --preset release -DSYSTOLAB_TESTS=OFF >&2
cmake --build "$root/build/release" --target systolab model_benchmark --parallel "$(nproc)" >&2
[[ -d $peers ]] || /usr/bin/python3 -m venv "$peers"
"$peers/bin/pip" install --quiet --requirement "$root/scripts/performance/requirements.txt" >&2

PYTHONPATH=$root/scripts exec "$peers/bin/python" -m performance "$@"
