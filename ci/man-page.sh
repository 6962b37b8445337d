#!/bin/sh
# Usage: ci/man-page.sh GILROY VERSION <docs/gilroy.1.in >gilroy.1
# Replaces each line "@HELP command" with that command's own help, so that the two can't disagree.
set -eu

while IFS= read -r line; do
    case $line in
    "@HELP "*)
        help=$("$1" "${line#* }" --help)
        printf '.SS %s\n' "${line#* }"
        printf '%s\n' "$help" | sed -E '
            s/\\/\\e/g
            s/-/\\-/g
            s/^$/.PP/
            s/^ *(gilroy .*)/\\fB\1\\fR\n.br/
            s/^  (\\-\\-[a-z\\-]+)( [^ ]*[A-Z][A-Z/=]+[^ ]*| [A-Z]| [0-9][^ ]*)? +(.*)/.TP\n\\fB\1\\fI\2\\fR\n\\\&\3/'
        ;;
    *) printf '%s\n' "$line" | sed "s/@VERSION@/$2/" ;;
    esac
done
