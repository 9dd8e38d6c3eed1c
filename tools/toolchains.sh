#!/usr/bin/env bash
# Builds and tests the project with a toolchain other than Debian 12's GCC, in build/TOOLCHAIN.
#   tools/toolchains.sh conda    conda-forge's current GCC, protobuf, fmt, glog, Highway and
#                                GoogleTest; it needs micromamba
#   tools/toolchains.sh clang    Clang 19, with warnings as errors
#   tools/toolchains.sh aarch64  cross-compiles, and runs the math and layer tests under QEMU
# Further arguments go to CMake. The CUDA back end and the MPI module are left out.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/setup.sh"

toolchain=${1:-}
folder=$PWD/build/$toolchain
extra_options=("${@:2}")
export CMAKE_GENERATOR=Ninja

# build_tests "SUITE..." CMAKE_OPTION...: a suite is a folder of tests/.
build_tests() {
  local suites
  read -ra suites <<<"$1"
  configure "$folder" -DCMAKE_BUILD_TYPE=Quick -DPADDLE_LITE_CUDA=OFF -DPADDLE_LITE_MPI=OFF \
    "${@:2}" "${extra_options[@]}"
  compile "$folder" paddle_lite_static "${suites[@]/%/_test}"
}

# run_tests "SUITE..." [EMULATOR...]
run_tests() {
  local suite status=0
  for suite in $1; do
    echo "== $toolchain: ${suite}_test"
    in_shards "${@:2}" "$folder/bin/${suite}_test" || status=1
  done
  return $status
}

# test_hosts PREFIX CMAKE_OPTION...: installs the build, and links programs and a plugin against it.
# PREFIX holds the dependencies.
test_hosts() {
  echo "== $toolchain: programs that link the installed library"
  local hosts=$folder/hosts installed=$folder/installed
  cmake --install "$folder" --prefix "$installed" >/dev/null
  cmake -S tests/embed -B "$hosts" --log-level=WARNING -DEXAMPLES="$PWD/examples/embed" \
    -DCMAKE_PREFIX_PATH="$installed;$1" -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$hosts" "${@:2}"
  compile "$hosts" busy_host_static check_layer soft_cap
  {
    echo text,category
    for _ in {1..50}; do printf 'I lost my card,cards\nwhat is the exchange rate,rates\n'; done
  } >"$hosts/train.csv"
  "$hosts/busy_host_static" --config=examples/text_classifier.prototxt \
    --train_data="$hosts/train.csv" | grep -x cards
  "$hosts/check_layer"
  "$installed/bin/paddle_trainer" layers soft_cap --plugin="$hosts/examples/layer/libsoft_cap.so"
}

test_conda() {
  command -v micromamba >/dev/null || skip "this needs micromamba on the PATH"
  local env=$folder/env
  micromamba create --quiet --yes --prefix "$env" --override-channels --channel conda-forge \
    gxx libprotobuf fmt glog gflags libhwy gtest gmock zlib
  micromamba list --prefix "$env" '^(gxx|libprotobuf|libabseil|fmt|glog|libhwy)$'
  # The other dependencies are Debian's, so conda's compiler is pointed at Debian's C library.
  local triplet link_flags compiler
  triplet=$(g++ -print-multiarch)
  # conda's linker defaults to RPATH, which a test could not override with LD_LIBRARY_PATH.
  link_flags=-Wl,--enable-new-dtags,-rpath-link,$env/lib:/usr/lib/$triplet
  compiler=(-DCMAKE_CXX_COMPILER="$env/bin/g++" -DCMAKE_LIBRARY_ARCHITECTURE="$triplet"
    -DCMAKE_CXX_FLAGS="--sysroot=/ -idirafter /usr/include/$triplet -B/usr/lib/$triplet"
    -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS="$link_flags")
  # CI runs this, so the kernels are compiled for fewer instruction sets to save time.
  build_tests "$all_suites" "${compiler[@]}" -DCMAKE_PREFIX_PATH="$env" \
    -DPADDLE_LITE_X86_TARGETS=AVX2
  test_hosts "$env" "${compiler[@]}"
  run_tests "$all_suites"
}

test_clang() {
  install_packages .ci/packages.txt
  # The std::stable_sort of GCC 12's library calls a function that the same library deprecates.
  build_tests "$all_suites" -DCMAKE_CXX_COMPILER=clang++-19 -DPADDLE_LITE_WERROR=ON \
    -DCMAKE_CXX_FLAGS=-Wno-deprecated-declarations
  run_tests "$all_suites"
}

# unpack_arm64_packages SYSROOT: apt keeps its state in the build folder, so the system's own list
# of architectures and its installed packages do not change.
unpack_arm64_packages() {
  local state=$folder/apt packages package link
  mkdir -p "$state/lists/partial" "$state/archives/partial" "$1"
  touch "$state/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state")
  mapfile -t packages <<<"$(grep -e '-dev$' tools/packages.txt | grep -v openmpi)"
  "${apt[@]}" update || true # A repository that we do not need may be unreachable.
  "${apt[@]}" install --download-only --no-install-recommends libstdc++-12-dev "${packages[@]}"
  for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$1"; done
  # Absolute links must point into the sysroot, and not at this machine's files.
  find "$1" -lname '/*' | while read -r link; do
    ln -sfnr "$1$(readlink "$link")" "$link"
  done
}

test_aarch64() {
  install_packages <(printf '%s\n' g++-aarch64-linux-gnu qemu-user)
  local sysroot=$folder/sysroot
  local libraries=$sysroot/usr/lib/aarch64-linux-gnu
  unpack_arm64_packages "$sysroot"
  export PKG_CONFIG_SYSROOT_DIR=$sysroot
  export PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$libraries/openblas-pthread/pkgconfig
  build_tests "math layers" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_SYSROOT="$sysroot" \
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
    -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY
  run_tests "math layers" qemu-aarch64 -cpu neoverse-n1 -L "$sysroot" \
    -E LD_LIBRARY_PATH="$folder/lib:$libraries/openblas-pthread"
}

all_suites="math layers paddle_lite tools"
if [[ ! $toolchain =~ ^(conda|clang|aarch64)$ ]]; then
  echo "usage: tools/toolchains.sh conda|clang|aarch64 [CMAKE_OPTION...]" >&2
  exit 2
fi
install_packages tools/packages.txt
"test_$toolchain"
