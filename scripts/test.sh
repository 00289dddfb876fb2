#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Usage: test.sh [release|sanitize]
set -euo pipefail
cd "$(dirname "$0")/.."

preset=${1:-release}
scripts/install_deps.sh build test
cmake --preset "$preset" -DSYSTOLAB_TESTS=ON -DSYSTOLAB_WERROR=ON
cmake --build --preset "$preset" --parallel "$(nproc)"
ctest --preset "$preset" --parallel "$(nproc)"
