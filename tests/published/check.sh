#!/usr/bin/env bash
# Downloads real published models, and compares them with their own libraries. It also tries every
# setting on tiny models. Arguments go to pytest.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup.sh"

# conda-forge has a PyTorch without CUDA's libraries, which is a tenth of the size.
command -v micromamba >/dev/null || skip "this needs micromamba on the PATH, to install PyTorch"
libraries=$PWD/build/published
[[ -d $libraries ]] ||
  micromamba create --yes --quiet --prefix "$libraries" --override-channels --channel conda-forge \
    python pip pytorch-cpu 'torchvision=*=cpu*'
"$libraries/bin/pip" install --quiet --no-compile --root-user-action=ignore \
  --requirement tests/published/requirements.txt
# Only its chat templates are read, so it needs none of its dependencies.
"$libraries/bin/pip" install --quiet --no-compile --root-user-action=ignore --no-deps trl==1.21.0

install_packages tools/packages.txt
build paddle_trainer
with_huge_pages "$libraries/bin/pytest" --quiet -rs -p no:cacheprovider --disable-warnings \
  tests/published "$@" | tee "$libraries/tests.log"
! grep -q '^SKIPPED' "$libraries/tests.log" || skip "some models cannot be downloaded"
