#!/usr/bin/env bash
# Measures every figure of docs/performance.md in one run and prints its tables. Installs what is
# missing first, onnxruntime, SCALE-Sim and oneDNN 3 under build/. Needs micromamba and an idle
# machine; see --help.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
peers=$root/build/peers

"$root/scripts/install_deps.sh" build peers
onednn3=$root/build/onednn3
[[ -d $onednn3 ]] || micromamba create -y -q -p "$onednn3" -c conda-forge onednn=3.13 >&2

# One build tree serves both, so that the two programs differ only in oneDNN and its runtimes.
configure() { cmake -S "$root" --preset release "$@" >&2; }
build() {
  cmake --build "$root/build/release" --target systolab model_benchmark --parallel "$(nproc)" >&2
}
# First, or a new tree would take conda-forge's folder for the system's, and keep its OpenMP.
configure
(
  trap 'configure -U"SYSTOLAB_ONEDNN_*" -UCMAKE_EXE_LINKER_FLAGS' EXIT
  # conda-forge's oneDNN needs the newer libstdc++ that lies beside it.
  configure -DSYSTOLAB_ONEDNN_LIBRARY="$onednn3/lib/libdnnl.so" \
    -DSYSTOLAB_ONEDNN_INCLUDE_DIR="$onednn3/include" -DCMAKE_EXE_LINKER_FLAGS="-L$onednn3/lib"
  build
  cp "$root/build/release/systolab" "$root/build/release/systolab-onednn3"
)
build
[[ -d $peers ]] || /usr/bin/python3 -m venv "$peers"
"$peers/bin/pip" install --quiet --requirement "$root/scripts/performance/requirements.txt" >&2

PYTHONPATH=$root/scripts exec "$peers/bin/python" -m performance "$@"
