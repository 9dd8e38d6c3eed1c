#!/usr/bin/env bash
# Compares approximate with exact search on 500,000 phrases of WordNet, embedded in 64 values by the
# reverse dictionary. The queries are phrases from Debian's fortunes. It works in build/search.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/../setup.sh"

install_packages tools/packages.txt
build "paddle_trainer paddle_lite_search"
PATH=$PWD/build/bin:$PATH
config=$PWD/examples/reverse_dictionary.prototxt
mkdir -p build/search
cd build/search

# phrases COUNT STRIDE: that many different runs of five words, from the lines of standard input.
phrases() {
  tr '[:upper:]' '[:lower:]' | tr -cs 'a-z\n' ' ' | awk -v count="$1" -v stride="$2" '{
    for (i = 1; i + 4 <= NF && found < count; i += stride) {
      phrase = $i " " $(i + 1) " " $(i + 2) " " $(i + 3) " " $(i + 4)
      if (!seen[phrase]++) { print phrase; found++ }
    }
  }'
}

if [[ ! -f index.safetensors ]]; then
  cat /usr/share/wordnet/data.{noun,verb,adj,adv} | grep '^[0-9]' >synsets.txt
  awk 'BEGIN { print "word\tdefinition" } { gsub(/"/, ""); print $5 "\t" substr($0, index($0, "|") + 2) }' \
    synsets.txt >words.tsv
  paddle_trainer train --config="$config" --train_data=words.tsv --save_dir=. --overwrite --num_passes=3 \
    --data_options="keep_case: true" \
    --set='model { layer { name: "phrase" size: 64 } layer { name: "word_table" size: 64 } }'
  cut -d '|' -f 2 synsets.txt | phrases 500000 2 >candidates.txt
  time paddle_trainer index --model=model.safetensors --candidates=candidates.txt --layers=phrase_vector \
    --output=index.safetensors
fi
phrases 300 100 </usr/share/games/fortunes/science >queries.txt
paddle_lite_search model.safetensors index.safetensors queries.txt
