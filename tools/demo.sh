#!/usr/bin/env bash
# Installs what is missing, builds paddle_trainer, and trains a classifier on Fashion-MNIST.
# Arguments go to `paddle_trainer train`.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/setup.sh"

install_packages tools/packages.txt
build paddle_trainer
# Without a CUDA toolkit there is no such target, and the trainer then says what is missing.
if [[ $* == *--use_gpu* ]]; then build paddle_lite_cuda || true; fi
build/bin/paddle_trainer train --config=examples/fashion_mlp.prototxt \
  --save_dir=runs/fashion_mlp --overwrite "$@"
