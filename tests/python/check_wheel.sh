#!/usr/bin/env bash
# Builds the last commit from a git URL, as pip does. Installs that wheel, and then the one that
# carries its libraries, into a new virtual environment outside the checkout, and trains and predicts
# there. It compiles the whole library again, so CI leaves it out.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup.sh"

tools/wheel.sh "git+file://$PWD"
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
for source in "$root"/build/wheels/bare/*.whl "$root"/build/wheels/*.whl; do
  echo "== $source"
  python3 -m venv --clear env
  env/bin/pip install --quiet --disable-pip-version-check "$source"
  env/bin/python - <<'PYTHON'
import paddle_lite

data = {"text": ["I lost my card", "what is the rate"] * 50, "category": ["cards", "rates"] * 50}
model = paddle_lite.train(paddle_lite.EXAMPLES / "text_classifier.prototxt", data)
assert list(model.predict(["lost card", "the rate"])["category"]) == ["cards", "rates"]
model.save("model.safetensors")
PYTHON
  echo "lost card" | env/bin/paddle_trainer predict --model=model.safetensors --input=- --k=1 |
    grep cards
done
