#!/usr/bin/env bash
# Installs what is missing, builds paddle_trainer, and trains a classifier on Fashion-MNIST.
# Arguments go to `paddle_trainer train`.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/setup.sh"

install_packages tools/packages.txt
# The static library takes only a moment more, and `cmake --install` needs it.
build "paddle_trainer paddle_lite_static"
# Without a CUDA toolkit there is no such target, and the trainer then explains what to install.
if [[ $* == *--use_gpu* ]]; then build paddle_lite_cuda || true; fi
build/bin/paddle_trainer train --config=examples/fashion_mlp.prototxt \
  --save_dir=runs/fashion_mlp --overwrite "$@"
