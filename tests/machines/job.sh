# shellcheck shell=bash
# What network.sh and slurm.sh share: a temporary folder with a small job, and checks of its result.

# shellcheck source=tools/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/setup.sh"
root=$PWD
export PATH=$root/build/bin:$PATH

if ((EUID != 0)); then
  echo "skipped: making network namespaces needs root"
  exit
fi
work=$(mktemp -d)

# write_job: a text classifier whose table is divided among the ranks, and its data.
write_job() {
  cd "$work" || exit
  awk 'BEGIN { print "text,topic"
               for (i = 0; i < 600; i++) print "w" i % 50 " w" i % 7 " w" i % 3 ",t" i % 7 }' >rows.csv
  cat >net.prototxt <<'END'
model {
  layer { name: "text" type: "data" data { text { buckets: 140000 } } }
  layer { name: "topic" type: "data" data { label {} } }
  layer { name: "words" type: "lookup" input: "text" size: 8 lookup { pool: MEAN } }
  layer { name: "logits" type: "fc" input: "words" }
  layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "topic"] }
}
train_data { path: "rows.csv" }
optimizer { type: "sgd" learning_rate: 0.3 }
batch_size: 60
num_passes: 30
checkpoint { every_steps: 50 }
END
}

fail() {
  echo "error: $1" >&2
  exit 1
}

# expect_loss_of_one_process FILE: the file has the JSON line that a job printed.
expect_loss_of_one_process() {
  paddle_trainer train --config=net.prototxt --save_dir=alone --json >alone.json 2>/dev/null
  python3 -c 'import json, sys
ours, expected = (json.load(open(name))["loss"] for name in sys.argv[1:])
print(f"The loss is {ours:.7f}, and in one process {expected:.7f}.")
sys.exit(abs(ours - expected) > 1e-5)' "$1" alone.json || fail "the losses differ"
}
