#!/bin/sh
# Usage: ci/tidy.sh FILE COMPILER-FLAGS...
# Runs clang-tidy and speaks only on failure, in one piece, so that several can run at once.
file=$1
shift
output=$(clang-tidy --quiet "$file" -- "$@" 2>&1) && exit 0
printf '%s\n' "$output" | grep -v 'warnings\? generated\.$'
exit 1
