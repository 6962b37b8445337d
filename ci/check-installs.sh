#!/bin/bash
# Usage: ci/check-installs.sh BUILD [make|wheel|git]...
# Installs gilroy in each way, moves the copy, and from outside the checkout has it run the demo and catch a
# real bug. The install from git takes what is committed.
set -euo pipefail

top=$PWD build=$1 python=${PYTHON:-python3}
shift
[ $# -gt 0 ] || set -- make wheel git
ci/environments.sh numpy-2.1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

pip_install() {
    "$python" -m venv "$1"
    MAKEFLAGS='' "$1/bin/pip" install --quiet --disable-pip-version-check "$2" pytest
    "$1/bin/python" -m pytest --help >"$scratch/help"
    grep -q -- --gilroy-threads "$scratch/help"
    if ldd "$1/bin/gilroy" | grep -E 'glib|pcre|yaml|jansson|sqlite|png|libdw|libelf' | grep -v /lib/gilroy/libs/; then
        echo "These libraries were not bundled." >&2
        return 1
    fi
}

for way; do
    echo "== $way"
    case $way in
    make) make BUILD="$build" PREFIX="$scratch/first" install ;;
    wheel) make BUILD="$build" DIST="$scratch" wheel && pip_install "$scratch/first" "$scratch"/*.whl ;;
    git) pip_install "$scratch/first" "git+file://$top" ;;
    *) echo "Choose from make, wheel and git." >&2 && false ;;
    esac
    moved="$scratch/moved, from $way"
    mv "$scratch/first" "$moved"
    (
        cd "$scratch"
        "$moved/bin/gilroy" demo
        "$moved/bin/gilroy" run "$top/scenarios/real/numpy-27984.yaml"
    )
done
