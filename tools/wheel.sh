#!/usr/bin/env bash
# Builds the Python package into build/wheels, as a wheel that carries the libraries that it needs.
# The argument is the source as pip names it, such as a git URL; by default, this folder.
# build/wheels/bare gets the wheel that `pip install SOURCE` would make, without those libraries.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/setup.sh"

install_packages tools/packages.txt python/packages.txt
[[ -d build/venv ]] || python3 -m venv build/venv
export PATH=$PWD/build/venv/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
pip install --quiet auditwheel patchelf
rm -rf build/wheels
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) pip wheel --quiet --no-deps --wheel-dir=build/wheels/bare "${1:-.}"
auditwheel repair --wheel-dir=build/wheels build/wheels/bare/*.whl
