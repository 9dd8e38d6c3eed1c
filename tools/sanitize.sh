#!/usr/bin/env bash
# Builds the library with AddressSanitizer, UBSan and libFuzzer, into build/sanitize.
#   tools/sanitize.sh               runs tests on it, and each fuzz target on up to 500 inputs
#   tools/sanitize.sh fuzz SECONDS [TARGET...]
#                                   gives those fuzz targets, or all, that much CPU time each
#   tools/sanitize.sh threads       runs the server's tests on a build with ThreadSanitizer instead
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/setup.sh"

folder=$PWD/build/sanitize
fuzzer=$folder/bin/paddle_lite_fuzzer

install_packages tools/packages.txt .ci/packages.txt

# test_server FOLDER: the filter skips the tests that keep the model busy for thousands of tokens.
test_server() {
  PADDLE_LITE_BIN_DIR=$1/bin tests/python/check.sh \
    -k 'test_server and not (test_server_page or does_not_read or arrive_together or sigterm)'
}

if [[ ${1:-} == threads ]]; then
  configure build/threads -DCMAKE_BUILD_TYPE=Quick -DPADDLE_LITE_BUILD_TESTS=OFF \
    -DCMAKE_CXX_FLAGS="-fsanitize=thread -g1 -march=native -DHWY_COMPILE_ONLY_STATIC -w" \
    -DPADDLE_LITE_CUDA=OFF -DPADDLE_LITE_MPI=OFF
  compile build/threads paddle_trainer
  TSAN_OPTIONS=halt_on_error=1 OPENBLAS_NUM_THREADS=1 test_server "$PWD/build/threads"
  exit
fi

# The sanitizers' runtime is shared, so that programs built without it can load the library too.
runtime=$(clang++-19 -print-file-name="libclang_rt.asan-$(uname -m).so")
flags=(-fsanitize=address -fsanitize=undefined -fsanitize=fuzzer-no-link -fno-sanitize-recover=all
  -shared-libasan -gline-tables-only -march=native -DHWY_COMPILE_ONLY_STATIC -D_GLIBCXX_ASSERTIONS -w)
# Under ASan, dlopen does not search the program's RUNPATH, so the trainer gets an RPATH instead.
configure "$folder" -DCMAKE_BUILD_TYPE=Quick \
  -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS="${flags[*]}" \
  -DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags -DCMAKE_BUILD_RPATH="$(dirname "$runtime")" \
  -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON -DPADDLE_LITE_MPI=OFF --no-warn-unused-cli
compile "$folder" paddle_lite_fuzzer paddle_trainer
export UBSAN_OPTIONS=print_stacktrace=1 OPENBLAS_NUM_THREADS=1
# The trainer's own errors exit with 1, so no test can mistake a sanitizer report for one of them.
export ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1

# fuzz TARGET CPU_SECONDS LIBFUZZER_FLAG...: an input that fails is saved in build/sanitize/fuzz,
# beside the log. The limit is on CPU time, so a busy machine does not shorten the search.
fuzz() {
  local log=$folder/fuzz/$1.log status=0 out_of_time=$((128 + $(kill -l XCPU)))
  mkdir -p "$folder/fuzz/$1"
  /usr/bin/time -f '%U + %S s of CPU time' prlimit --cpu="$2:" --core=0 env LD_PRELOAD="$runtime" \
    "$fuzzer" --target="$1" -timeout=600 -max_len=8192 -artifact_prefix="$folder/fuzz/$1-" "${@:3}" \
    "$folder/fuzz/$1" 2>"$log" || status=$?
  if ((status != 0 && status != out_of_time)); then
    tail -n 60 "$log" >&2
    return 1
  fi
  echo "$1: at least $(grep -oP '^#\K[0-9]+' "$log" | tail -n 1) inputs in $(tail -n 1 "$log")"
}

# fuzz_all CPU_SECONDS LIBFUZZER_FLAG...
fuzz_all() {
  local target job jobs=() status=0
  for target in $fuzz_targets; do
    fuzz "$target" "$@" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job" || status=1; done
  return $status
}

fuzz_targets=$(LD_PRELOAD=$runtime "$fuzzer" --list)
if [[ ${1:-} == fuzz ]]; then
  (($# < 3)) || fuzz_targets=${*:3}
  fuzz_all "${2:?expected a number of seconds}"
  exit
fi

fuzz_all 20 -seed=1 -runs=500
# The test programs are those of the ordinary build, which saves compiling them twice.
build "layers_test tools_test"
in_shards LD_PRELOAD="$runtime" LD_LIBRARY_PATH="$folder/lib" build/bin/layers_test
# The filter skips the tests that train for long, measure memory or need MPI.
# It also skips one that redirects the trainer with LD_LIBRARY_PATH, which RPATH overrides.
in_shards PADDLE_LITE_BIN_DIR="$folder/bin" build/bin/tools_test \
  --gtest_filter='-*Fashion*:*Killed*:*OverflowTheBuffer*:*TensorBoardReads*:LimitsTest.*:Ranks*:*UseGpuSaysWhen*'
test_server "$folder"
