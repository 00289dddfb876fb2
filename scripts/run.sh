#!/usr/bin/env bash
# Installs what is missing, builds, and runs ResNet-18 through every implementation.
# Arguments replace the workload and go to `systolab run`: run.sh mobilenet_v2 --dtype i8
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

"$root/scripts/install_deps.sh" build
cmake -S "$root" --preset release -DSYSTOLAB_TESTS=OFF >&2
cmake --build "$root/build/release" --target systolab --parallel "$(nproc)" >&2

(($#)) || set -- resnet18
mkdir -p "$root/results"
"$root/build/release/systolab" run "$@" --json "$root/results/results.json"
echo "Results: $root/results/results.json"
