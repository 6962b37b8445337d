#!/bin/bash
# Usage: ci/check-wheel.sh WHEEL [PYTEST-ARGUMENT...]
# Installs the wheel, and runs its demo and those end-to-end tests that lean on the C library.
# It runs in the top folder, inside one of the systems of ci/system.sh.
set -uo pipefail

wheel=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo "== $(getconf GNU_LIBC_VERSION), $(python3 --version): ${wheel##*/}"

python3 -m venv --system-site-packages --without-pip "$scratch/env" &&
    "$scratch/env/bin/python" -m pip install --quiet --no-index "$wheel" || exit
export GILROY=$scratch/env/bin/gilroy

status=0
(cd "$scratch" && "$GILROY" demo) || status=1
python3 -m pytest -q -p no:cacheprovider "$@" harness/tests/e2e/test_{stalls,lock_order,python_locks,guard}.py \
    harness/tests/e2e/test_{crashes,oom,provocations,loaded_code,blind_delays,inspect,inspect_cores}.py || status=1
exit $status
