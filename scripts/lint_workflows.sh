#!/usr/bin/env bash
# Checks the GitHub workflows, and the one in docs/ci.md, with actionlint. If that isn't on PATH,
# micromamba installs it under build/.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$PATH:$PWD/build/actionlint/bin
if ! command -v actionlint >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "lint_workflows.sh: install actionlint, or micromamba to fetch it" >&2
    exit 2
  fi
  micromamba create --quiet --yes --prefix "$PWD/build/actionlint" --channel conda-forge actionlint
fi

actionlint .github/workflows/*.yml
awk '/^```/ { inside = $0 == "```yaml"; next } inside' docs/ci.md |
  actionlint -stdin-filename docs/ci.md -
