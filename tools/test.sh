#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests. Arguments go to CMake.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/setup.sh"

install_packages tools/packages.txt
build all "$@"

# CTest ends by listing each skipped test, such as all the GPU tests on a machine without one. That
# would push its summary off the screen, so awk prints a count instead.
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error |
  awk '/^ +Start +[0-9]+:/ { next }
       /^\t *[0-9]+ - .*\(Skipped\)$/ { skipped++; next }
       /^The following tests did not run:/ { next }
       { print; fflush() }
       END { if (skipped) print skipped " of the tests were skipped: they cannot run here." }'
