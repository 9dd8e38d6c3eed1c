#!/usr/bin/env bash
# Downloads real published models, and compares them with their own libraries. A model that cannot
# be had is a skipped test. It also tries every setting on tiny models. Arguments go to pytest.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup.sh"

# conda-forge has a PyTorch without CUDA's libraries, which is a tenth of the size.
if ! command -v micromamba >/dev/null; then
  echo "skipped: the tests of real published models need micromamba to install PyTorch"
  exit
fi
libraries=$PWD/build/published
[[ -d $libraries ]] ||
  micromamba create --yes --quiet --prefix "$libraries" --override-channels --channel conda-forge \
    python pip pytorch-cpu 'torchvision=*=cpu*'
"$libraries/bin/pip" install --quiet --no-compile --root-user-action=ignore \
  --requirement tests/published/requirements.txt

install_packages tools/packages.txt
build paddle_trainer
"$libraries/bin/pytest" --quiet -rs -p no:cacheprovider tests/published "$@"
