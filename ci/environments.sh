#!/bin/sh
# Usage: ci/environments.sh SCENARIO-FILE|FOLDER|NAME...
# Builds the environments under .envs that these scenarios name and that are not there yet, from their lines
# in scenarios/real/environments.txt. One that fails to build does not stop the others, and gives the exit
# status 1. The status is 3 where there is no tool to build with. NAME-newest is NAME without pip's pins.
set -u

top=$(cd "$(dirname "$0")/.." && pwd)
table=$top/scenarios/real/environments.txt
conda=$(command -v micromamba || command -v mamba || command -v conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")

names_in() {
    for target; do
        if [ -d "$target" ]; then
            find "$target/" -maxdepth 1 -name '*.y*ml' -exec cat {} +
        elif [ -f "$target" ]; then
            cat "$target"
        else
            echo "python: .envs/$target"
        fi
    done | sed -n 's|^python:[^#]*\.envs/\([A-Za-z0-9][A-Za-z0-9_.+-]*\).*|\1|p' | sort -u
}

# shellcheck disable=SC2086 # each spec is one word
build() {
    prefix=$top/.envs/$1
    line=$(awk -v name="${1%-newest}" '$1 == name { $1 = ""; print; exit }' "$table")
    specs=${line%%pip:*}
    requirements=${line#"$specs"}
    case $1 in *-newest) requirements=$(echo "$requirements" | sed 's/==[^ ]*//g') ;; esac
    if [ -z "$line" ]; then
        echo "$table has no line for $1." >&2
        return 1
    elif [ -z "$conda" ]; then
        echo "Building .envs/$1 needs micromamba, mamba or conda, and none is on PATH." >&2
        exit 3
    fi
    echo "Building .envs/$1:$specs$requirements"
    # An environment can't be built elsewhere and renamed, so this file marks one that is half made.
    mkdir -p "$top/.envs" && touch "$prefix.unfinished" && rm -rf "$prefix" || return 1
    if "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        $specs ${requirements:+pip} </dev/null >/dev/null &&
        { [ -z "$requirements" ] || "$prefix/bin/python" -m pip install --quiet ${requirements#pip:}; }; then
        rm "$prefix.unfinished"
    else
        rm -rf "$prefix" "$prefix.unfinished"
        echo "Could not build .envs/$1; its scenarios will be skipped." >&2
        return 1
    fi
}

set -f
status=0
for name in $(names_in "$@"); do
    if [ ! -e "$top/.envs/$name" ] || [ -e "$top/.envs/$name.unfinished" ]; then
        build "$name" || status=1
    fi
done
exit $status
