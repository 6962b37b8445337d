#!/bin/bash
# Usage: ci/nightly.sh run|report NIGHT
#   run      runs one shard of every leg into NIGHT/LEG/shard-K
#   report   merges each leg's shards, records them in the history, bisects what is new, writes NIGHT/summary.md
# It runs in the top folder, through `make nightly`; docs/nightly.md lists the variables.
set -uo pipefail
shopt -s globstar

# Each leg is a campaign with a history of its own, since the same scenario may fare differently in each.
# One whose scenarios are a test- target of make has no shards or history, and the first shard runs it.
# In place of an interpreter, such a leg may name a system of ci/system.sh that it can't do without.
# One with no interpreter has scenarios that name their own. They also keep their own budgets, since a share of
# DURATION would end many of them before they had found what they expect.
#     leg           interpreter          scenarios       sanitizers in the supervisor
legs='default       default              scenarios
      real          -                    scenarios/real/**
      newest        -                    scenarios/real/*
      python-3.8    .envs/numpy-1.19     scenarios
      python-3.10   .envs/numpy-1.23     scenarios
      python-3.12   .envs/numpy-2.1      scenarios
      python-3.13   .envs/numpy-2.5      scenarios
      python-3.14   .envs/python-3.14    scenarios
      python-3.14t  .envs/python-3.14t   scenarios
      python-3.15   .envs/python-3.15    scenarios
      debug         python3-dbg          scenarios
      silence       default              test-silence
      glibc         system:glibc-2.28    test-glibc
      arm64         system:arm64         test-arm64-all
      sanitizers    default              scenarios       address,undefined'

night=${2:?usage: ci/nightly.sh run|report NIGHT}
: "${BUILD:=build}" "${DURATION:=1h}" "${SHARD:=1/1}" "${HISTORY:=results/history}" "${KNOWN:=ci/known.txt}"
: "${SEED:=$((RANDOM * 32768 + RANDOM))}" "${LEGS:=$(awk '{ print $1 }' <<<"$legs")}"
read -rd '' -a chosen <<<"$LEGS"
status=0

usage_error() {
    echo "nightly: $1" >&2
    exit 2
}

# Sets python, target, folders, sanitize and build.
describe_leg() {
    read -r _ python target sanitize < <(awk -v leg="$1" '$1 == leg' <<<"$legs") ||
        usage_error "there is no leg \"$1\"; choose from: $(awk '{ printf "%s ", $1 }' <<<"$legs")"
    case $python in
    default) python=${PYTHON:-python3} ;;
    .envs/*) python=$PWD/$python/bin/python ;;
    -) python='' ;;
    esac
    build=$BUILD${sanitize:+-sanitizers}
    mapfile -t folders < <(compgen -G "$target/*.yaml" | sed 's|/[^/]*$||' | sort -u)
}

build_environments() {
    case $python in
    '') ci/environments.sh "${folders[@]}" ;;
    "$PWD"/.envs/*) ci/environments.sh "$(basename "${python%/bin/python}")" ;;
    esac
}

# Leaves a line for the summary, which may be written on another machine.
note() {
    echo "- $1" | tee -a "$night/notes-${SHARD%/*}.md"
}

fail() {
    note "**Failed:** $1"
    status=1
}

run_test_leg() {
    [ "${SHARD%/*}" = 1 ] || return
    if [[ $python == system:* ]] && { ci/system.sh "${python#*:}"; [ $? = 3 ]; }; then
        note "Not run: make $target, since this machine can't hold ${python#*:}."
    elif make BUILD="$BUILD" SEED="$SEED" "$target"; then
        note "Passed: make $target SEED=$SEED"
    else
        fail "make $target SEED=$SEED"
    fi
}

# Runs the scenarios of one environment in a fresh copy of it that has no pins, and notes what they no longer find.
try_newest() {
    local name=$1 prefix=.envs/$1-newest out=$night/newest/$1 files line
    mapfile -t files < <(grep -lE "^python:[^#]*\.envs/$name([ /]|$)" "${@:2}")
    rm -rf "$prefix"
    ci/environments.sh "$name-newest" || return
    "$build/gilroy" run --seed "$SEED" --python "$prefix" --history "$night/newest/history.sqlite" --out "$out" \
        ${JOBS:+--jobs "$JOBS"} "${files[@]}" 2>&1 | tee "$out.log"
    local result=${PIPESTATUS[0]}
    [[ $result =~ ^(0|1|125)$ ]] || fail "gilroy exited with $result in newest, on $name."
    rm -rf "$prefix"
    jq -r --arg pins "$(awk -v name="$name" '$1 == name' scenarios/real/environments.txt)" -f ci/newest.jq \
        "$out/summary.json" | while read -r line; do note "$line"; done || fail "newest has no result for $name."
}

# It has no shards or history, and its findings never fail the night.
run_newest_leg() {
    [ "${SHARD%/*}" = 1 ] || return
    local name files
    mapfile -t files < <(compgen -G "$target/*.yaml")
    make BUILD="$build" harness || { fail "newest did not build." && return; }
    mkdir -p "$night/newest"
    while read -r -u 3 name; do
        try_newest "$name" "${files[@]}"
        case $? in
        0) ;;
        3) note "Not run: newest needs micromamba, mamba or conda." && rmdir "$night/newest" && return ;;
        *) fail "$name did not build with the newest releases." ;;
        esac
    done 3< <(sed -n 's|^python:[^#]*\.envs/\([^ /]*\).*|\1|p' "${files[@]}" | sort -u)
}

run_leg() {
    local leg=$1 seconds=$2
    if [[ $target == test-* ]]; then
        run_test_leg
        return
    elif [ "$leg" = newest ]; then
        run_newest_leg
        return
    fi
    build_environments
    case $? in
    0) ;;
    3) note "Not run: $leg needs micromamba, mamba or conda." && return ;;
    *) fail "an environment of $leg did not build." ;;
    esac
    if [ -n "$python" ] && ! command -v "$python" >/dev/null; then
        note "Not run: $leg needs $python."
        return
    fi
    mkdir -p "$night/$leg"
    if ! { make BUILD="$build" SANITIZE="$sanitize" harness &&
        { [ -z "$python" ] || make BUILD="$BUILD" PYTHON="$python" runtime; }; }; then
        fail "$leg did not build."
        return
    fi
    # A finding gives 1, and is for the merge to judge.
    PYTHONPATH=$(realpath -m "$BUILD/runtime") "$build/gilroy" run --seed "$SEED" --shard "$SHARD" \
        --known "$KNOWN" --out "$night/$leg/shard-${SHARD%/*}" ${JOBS:+--jobs "$JOBS"} \
        ${python:+--python "$python" --duration "${seconds}s"} "${folders[@]}" 2>&1 |
        tee "$night/$leg/shard-${SHARD%/*}.log"
    local result=${PIPESTATUS[0]}
    [ "$result" -le 1 ] || fail "gilroy exited with $result in $leg, shard $SHARD."
    # Sanitizers exit with 1 too.
    if [ -n "$sanitize" ] && grep -qE 'ERROR: [A-Za-z]+Sanitizer|runtime error: ' "$night/$leg/shard-${SHARD%/*}.log"; then
        fail "a sanitizer stopped the supervisor in shard $SHARD."
    fi
}

# The GPU scenarios are among the built-in ones, and skip themselves without a GPU.
run_tests() {
    if [[ " ${chosen[*]} " == *" sanitizers "* ]]; then
        make BUILD="$BUILD" test-runtime-sanitizers || fail "make test-runtime-sanitizers"
    fi
    if "$BUILD/gilroy" doctor | grep '^yes  GPU'; then
        make BUILD="$BUILD" test-gpu || fail "make test-gpu"
        make BUILD="$BUILD" OUT="$night" gpu-check || fail "make gpu-check"
    else
        note "Not run: the GPU scenarios and tests need a GPU."
    fi
}

run() {
    [[ $DURATION =~ ^([1-9][0-9]*)([smh])$ ]] || usage_error "DURATION is \"$DURATION\"; write 90s, 20m or 6h"
    local -A unit=([s]=1 [m]=60 [h]=3600)
    local total=$((BASH_REMATCH[1] * unit[${BASH_REMATCH[2]}])) timed
    timed=$(awk -v chosen=" ${chosen[*]} " '$3 == "scenarios" && index(chosen, " " $1 " ")' <<<"$legs" | wc -l)
    local seconds=$(((total - 1) / (timed ? timed : 1) + 1))
    mkdir -p "$night" || exit 2
    for leg in "${chosen[@]}"; do
        echo "== $leg: seed $SEED, shard $SHARD"
        describe_leg "$leg"
        run_leg "$leg" "$seconds"
    done
    [ "${SHARD%/*}" != 1 ] || run_tests
}

# Trials import from the top of the commit's checkout before anywhere else, so its runtime is copied there.
bisect_finding() {
    local leg=$1 id=$2 folder=$3 good out=$night/$1/bisect-$2
    good=$("$BUILD/gilroy" history --history "$HISTORY/$leg.sqlite" --last-clean "$id" 2>/dev/null)
    if [ -z "$good" ] || [ "$good" = "$(git rev-parse HEAD)" ]; then
        echo "\`$id\` was not bisected: no earlier commit is known to be clean of it."
    elif [ -z "$python" ]; then
        echo "\`$id\` was not bisected: it is in a library that no commit here builds."
    elif build_environments >&2 && MAKEFLAGS='' timeout --signal INT "${BISECT_LIMIT:-30m}" "$BUILD/gilroy" bisect \
        --good "$good" --bad HEAD --finding "$id" --python "$python" --out "$out" \
        --build "make BUILD=build PYTHON=${python@Q} runtime && cp build/runtime/reference*.so ." \
        "$night/$leg/merged/$folder" >&2; then
        jq -r --arg id "$id" '.bisect | "`\($id)` came in with \(.first_bad), at \(.confidence * 100 | floor)% confidence."' \
            "$out/summary.json"
    else
        echo "\`$id\` is new since $good, but bisection named no commit."
    fi
}

# Prints the leg's part of the summary.
report_leg() {
    local leg=$1 merged=$night/$1/merged shards=("$night/$1"/shard-*/)
    echo
    "$BUILD/gilroy" merge --out "$merged" --known "$KNOWN" --history "$HISTORY/$leg.sqlite" "${shards[@]}" >&2 ||
        status=1
    "$BUILD/gilroy" report --markdown "$merged" | sed "1s/^# gilroy/# $leg/" ||
        echo "# $leg: the shards could not be merged"
    [ -e "$merged/summary.json" ] || return
    while read -r -u 3 id folder; do
        echo
        bisect_finding "$leg" "$id" "$folder"
    done 3< <(jq -r '[.scenarios[].findings[] | select((.expected or .minor or .known | not) and .folder and
        .history.status != "known")] | unique_by(.id)[] | "\(.id) \(.folder)"' "$merged/summary.json")
}

report() {
    local reported=0
    [ -d "$night" ] || usage_error "$night does not exist"
    [ ! -e "$night/summary.md" ] || usage_error "$night has its summary.md already"
    mkdir -p "$HISTORY" || exit 2
    find "$night" -maxdepth 1 -name 'notes-*.md' -exec cat {} + | sort -u >"$night/summary.md"
    ! grep -q Failed: "$night/summary.md" || status=1
    for leg in "${chosen[@]}"; do
        describe_leg "$leg"
        if [ "$leg" = newest ]; then
            [ ! -d "$night/newest" ] || reported=1
        elif [ -d "$night/$leg" ]; then
            echo "== $leg: all shards"
            report_leg "$leg" >>"$night/summary.md"
            reported=1
        elif grep -q "make $target SEED" "$night/summary.md"; then
            reported=1
        fi
    done
    [ "$reported" = 1 ] || status=125
    echo "The night's summary is $night/summary.md"
}

for leg in "${chosen[@]}"; do describe_leg "$leg"; done
trap 'exit 130' INT
case $1 in
run) run ;;
report) report ;;
*) usage_error "\"$1\" is neither run nor report" ;;
esac
exit $status
