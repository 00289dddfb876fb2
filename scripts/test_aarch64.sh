#!/usr/bin/env bash
# Cross-compiles for AArch64 and runs the kernel tests under qemu-user. Arguments are further
# targets to compile, such as `all`. Debian's arm64 libraries are unpacked under build/, not installed.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$PWD/build/aarch64
sysroot=$build/sysroot

unpack_libraries() {
  local apt=$build/apt
  mkdir -p "$apt/lists/partial" "$apt/archives/partial" "$apt/root"
  touch "$apt/status"
  local options=(
    -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=true
    -o "Dir::State::lists=$apt/lists" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt"
  )
  local libraries
  mapfile -t libraries < <(scripts/install_deps.sh --list build test | grep -e '-dev$')
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --yes --download-only --no-install-recommends \
    libc6-dev libgomp1 "${libraries[@]}"
  for package in "$apt"/archives/*.deb; do dpkg-deb --extract "$package" "$apt/root"; done
  mv "$apt/root" "$sysroot"
  rm -r "$apt"
}

scripts/install_deps.sh build cross
[[ -d $sysroot ]] || unpack_libraries

cmake -S . -B "$build" -G Ninja --toolchain cmake/aarch64.cmake -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_UNITY_BUILD=ON -DSYSTOLAB_TESTS=ON -DSYSTOLAB_WERROR=ON --no-warn-unused-cli
cmake --build "$build" --parallel "$(nproc)" --target systolab_tensor_test systolab_kernels_test "$@"
for test in tensor/systolab_tensor_test systolab_kernels_test; do
  qemu-aarch64 -cpu cortex-a72 -L "$sysroot" "$build/kernels/$test" --gtest_brief=1
done
