# shellcheck shell=bash
# Functions that the scripts share. Sourcing this file changes to the project's root folder.

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit

# install_packages LIST...: installs the Debian packages that the files name, if any is missing.
install_packages() {
  local packages package missing=() as_root=()
  mapfile -t packages <<<"$(grep -hEv '^(#|$)' "$@")"
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt. If the build fails, install its versions of these packages:" >&2
    echo "  ${packages[*]}" >&2
    return
  fi
  for package in "${packages[@]}"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # The update fails if any repository is unreachable, even when the others have all that we need.
  "${as_root[@]}" apt-get update -qq || true
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"; then
    echo "error: could not install these packages; install them as root and run this again:" >&2
    echo "  ${missing[*]}" >&2
    exit 1
  fi
}

# skip REASON: ends a check that cannot run here, with the status that test runners take for that.
skip() {
  echo "skipped: $1" >&2
  exit 77
}

# with_huge_pages COMMAND...: they save a program that allocates gigabytes most of its page faults.
with_huge_pages() { GLIBC_TUNABLES=glibc.malloc.hugetlb=1 "$@"; }

# configure FOLDER [CMAKE_OPTION...]
configure() {
  # Unlike -G, the variable is ignored if the build folder already has another generator.
  CMAKE_GENERATOR=Ninja cmake -S . -B "$1" -DCMAKE_UNITY_BUILD=ON --log-level=WARNING "${@:2}"
}

# compile FOLDER TARGET...: the compilers give way to any tests that run beside them.
compile() { with_huge_pages nice cmake --build "$1" --parallel "$(nproc)" --target "${@:2}"; }

# build "TARGET..." [CMAKE_OPTION...]
build() {
  [[ ! ${PADDLE_LITE_IS_BUILT:-} ]] || return 0
  local targets
  read -ra targets <<<"$1"
  configure build "${@:2}"
  compile build "${targets[@]}"
}

# in_shards [NAME=VALUE...] COMMAND...: runs a GoogleTest program as one shard for each CPU.
in_shards() {
  local shards
  shards=$(nproc)
  seq 0 $((shards - 1)) | xargs -P "$shards" -I {} \
    env GTEST_TOTAL_SHARDS="$shards" GTEST_SHARD_INDEX={} OPENBLAS_NUM_THREADS=1 "$@" --gtest_brief=1
}
