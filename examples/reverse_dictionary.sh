#!/usr/bin/env bash
# Finds the words that fit a description: reverse_dictionary.sh "a place where books are kept"
# The first run trains reverse_dictionary.prototxt on WordNet, into runs/reverse_dictionary.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
trainer=$root/build/bin/paddle_trainer
run=$root/runs/reverse_dictionary
wordnet=/usr/share/wordnet

[[ -x $trainer && -d $wordnet ]] || {
  echo "Run tools/demo.sh first: it builds paddle_trainer and installs wordnet-base." >&2
  exit 1
}

if [[ ! -f $run/model.safetensors ]]; then
  mkdir -p "$run"
  # A line is: offset, file, kind, a hexadecimal count of words, each word and a digit, pointers,
  # and after a bar the definition, and examples in quotes.
  awk 'BEGIN { print "word\tdefinition"; hex = "0123456789abcdef" }
    /^[0-9]/ {
      definition = substr($0, index($0, "|") + 2)
      sub(/[;:]? *".*/, "", definition)
      count = 16 * (index(hex, substr($4, 1, 1)) - 1) + index(hex, substr($4, 2, 1)) - 1
      for (i = 0; i < count; i++) {
        word = $(5 + 2 * i)
        sub(/\(.*/, "", word)
        if (word ~ /^[a-z]+$/) print word "\t" definition
      }
    }' "$wordnet"/data.{noun,verb,adj,adv} >"$run/wordnet.tsv"
  "$trainer" train --config="$root/examples/reverse_dictionary.prototxt" \
    --train_data="$run/wordnet.tsv" --save_dir="$run" --resume
fi

printf '%s\n' "${@:-a place where books are kept}" |
  "$trainer" nearest --model="$run/model.safetensors" --input=- --k=5
