#!/usr/bin/env bash
# Builds the Python package in build/python, tests it, and drives the server with OpenAI's client.
# It downloads no model. Arguments go to pytest.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup.sh"

install_packages tools/packages.txt python/packages.txt <(printf "%s\n" chromium curl)
[[ -d build/venv ]] || python3 -m venv build/venv
build/venv/bin/pip install --quiet --disable-pip-version-check \
  --requirement tests/python/requirements.txt
build paddle_lite_python -DPADDLE_LITE_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python"
PYTHONPATH=build/python build/venv/bin/pytest --quiet -rs -p no:cacheprovider tests/python "$@"
