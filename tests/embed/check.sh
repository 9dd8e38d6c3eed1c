#!/usr/bin/env bash
# Uses a finished build/ from outside the checkout, as hosts do: packaged, installed and fetched.
# It needs what .ci/run installs.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/../../tools/setup.sh"
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CMAKE_GENERATOR=Ninja

# expect TEXT COMMAND...: fails unless the command succeeds and prints the text.
expect() {
  local output
  if ! output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
    printf 'error: expected "%s" from %s, got:\n%s\n' "$1" "${*:2}" "$output" >&2
    exit 1
  fi
}
fails() { ! "$@"; }
is_static() { expect libprotobuf ldd "$1" && expect "" fails grep libpaddle_lite <<<"$(ldd "$1")"; }

# build_hosts FOLDER [CMAKE_OPTION...]
build_hosts() {
  expect "" cmake -S "$root/tests/embed" -B "$1" -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$work/$1" "${@:2}"
  expect "" compile "$1" all
}

run_examples() {
  expect "cards 0." "$1/classify" run/model.safetensors "I lost my card"
  expect "rates 0." "$1/classify_in_c" run/model.safetensors "the exchange rate"
  expect $'rates\ncards' "$1/serve" run/model.safetensors <<<$'what rate\nlost card'
  expect cards "$1/train"
  expect "x passed" "$1/check_layer"
}

echo "== the Debian package"
expect "" cpack --config "$root/build/CPackConfig.cmake" -B package
expect libprotobuf dpkg-deb --field package/*.deb Depends
dpkg-deb --extract package/*.deb deb
trainer=deb/usr/bin/paddle_trainer
examples=$work/deb/usr/share/paddle_lite/examples
expect "" test "$(ls deb/usr/include)" = paddle_lite
bytes=$(stat --dereference --format=%s deb/usr/lib*/libpaddle_lite.so)
echo "The stripped library has $bytes bytes."
expect "" test "$bytes" -lt 10500000

echo text,category >train.csv
for _ in {1..50}; do printf 'I lost my card,cards\nwhat is the exchange rate,rates\n'; done >>train.csv
classifier=(--config="$examples/text_classifier.prototxt" --train_data=train.csv)
expect "accuracy 1.0000" $trainer train "${classifier[@]}" --save_dir=run

build_hosts packaged -DCMAKE_PREFIX_PATH="$work/deb/usr" -DEXAMPLES="$examples/embed" \
  -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror -fvisibility=hidden" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  -DCMAKE_CXX_STANDARD=20
run_examples packaged
types=$($trainer layers | sed -n 's/^\([a-z0-9_]\+\)  .*/\1/p')
for kind in shared static; do
  expect "$types"$'\ncards' "packaged/busy_host_$kind" "${classifier[@]}"
done
is_static packaged/busy_host_static
expect "that needs the shared library" packaged/busy_host_static "${classifier[@]}" --use_gpu

echo "== a plugin"
cp packaged/examples/layer/libsoft_cap.so .
cat >capped.prototxt <<'END'
model {
  layer { name: "text" type: "data" data { text {} } }
  layer { name: "category" type: "data" data { label {} } }
  layer { name: "logits" type: "lookup" input: "text" size: 2 lookup { pool: SUM } }
  layer { name: "capped" type: "soft_cap" input: "logits" [example.soft_cap] { limit: 2 } }
  layer { name: "loss" type: "softmax_cross_entropy" input: ["capped", "category"] }
}
optimizer { learning_rate: 0.3 }
num_passes: 10
END
plugin=--plugin=libsoft_cap.so
expect "accuracy 1.0000" $trainer train $plugin --config=capped.prototxt --train_data=train.csv --save_dir=capped
expect "accuracy 1.0000" $trainer test $plugin,libsoft_cap.so --model=capped/model.safetensors --test_data=train.csv
expect "soft_cap.limit (float; default 30)" $trainer layers soft_cap $plugin
expect "loaded with --plugin?" fails $trainer test --model=capped/model.safetensors --test_data=train.csv
sed 's/limit: 2/limit: 0/' capped.prototxt >zero.prototxt
expect 'zero.prototxt:5:80: layer "capped" (soft_cap): limit should be above 0' \
  fails $trainer check $plugin --config=zero.prototxt
sed 's/\[example.soft_cap\]/soft_cap/' capped.prototxt >bare.prototxt
expect '[example.soft_cap] { }' fails $trainer check $plugin --config=bare.prototxt
cc -shared -x c /dev/null -o libempty.so
expect "but it has none" fails $trainer layers --plugin=libempty.so

echo "== cmake --install and pkg-config"
expect "" cmake --install "$root/build" --prefix installed
PKG_CONFIG_PATH=$(dirname "$(find "$work/installed" -name paddle_lite.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs paddle_lite)"
read -ra static_flags <<<"$(pkg-config --cflags --libs --static paddle_lite)"
compile=(cc -std=c99 -Wall -Wextra -Werror "$examples/embed/classify_in_c/main.c")
"${compile[@]}" "${flags[@]}" -Wl,-rpath,"$(pkg-config --variable=libdir paddle_lite)" -o c_shared
"${compile[@]}" "${static_flags[@]/#-lpaddle_lite/-l:libpaddle_lite.a}" -o c_static
for kind in shared static; do expect "cards 0." "./c_$kind" run/model.safetensors "lost card"; done

echo "== clang-tidy on the hosts"
expect "" clang-tidy-22 -p packaged --quiet --config-file="$root/.clang-tidy" packaged/all_hosts.cc

echo "== ONNX Runtime"
"${PYTHON:-$root/build/venv/bin/python}" "$root/tests/embed/check_onnx.py" $trainer libsoft_cap.so

echo "== FetchContent, static, with ThreadSanitizer"
mkdir source
git -C "$root" ls-files -z --cached --others --exclude-standard |
  tar -C "$root" --null --files-from=- --ignore-failed-read -c | tar -C source -x
git -C source init --quiet --initial-branch=main
git -C source add --all
git -C source -c user.name=test -c user.email=test@example.com commit --quiet --message=snapshot
# Clang, one instruction set and no optimising keep this second build of the library short.
# The sanitizer's runtime is shared, because the library is linked to have no undefined symbols.
runtime=$(clang++-19 -print-file-name="libclang_rt.tsan-$(uname -m).so")
LDFLAGS="-shared-libsan -Wl,-rpath,${runtime%/*}" CC=clang-19 CXX=clang++-19 \
  build_hosts fetched -DPADDLE_LITE_GIT="file://$work/source" -DEXAMPLES="$examples/embed" \
  -DBUILD_SHARED_LIBS=OFF -DCMAKE_UNITY_BUILD=ON -DCMAKE_BUILD_TYPE=Quick \
  -DCMAKE_C_FLAGS=-fsanitize=thread -DCMAKE_CXX_FLAGS="-fsanitize=thread -DHWY_COMPILE_ONLY_STATIC"
is_static fetched/train
run_examples fetched
expect "[  PASSED  ]" fetched/threads_test --gtest_filter="*WhatOne*"
