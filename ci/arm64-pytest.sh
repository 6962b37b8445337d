#!/bin/sh
# Usage: ci/arm64-pytest.sh PYTEST-ARGUMENT...
# Runs end-to-end tests on the Python of .envs/arm64, with the cross tools under their plain names.
set -eu

top=$(cd "$(dirname "$0")/.." && pwd)
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
for pair in cc:gcc c++:g++; do
    printf '#!/bin/sh\nexec aarch64-linux-gnu-%s --sysroot="%s" "$@"\n' "${pair#*:}" "$top/.envs/arm64" \
        >"$tools/${pair%:*}"
    chmod +x "$tools/${pair%:*}"
done
for tool in addr2line objcopy strip; do
    ln -s "$(command -v "aarch64-linux-gnu-$tool")" "$tools/$tool"
done

# The interpreters in /usr/bin are this machine's, and a sanitizer can't be preloaded through the emulator's
# launcher. The rest can't hold under qemu-user, which has a thread of its own, names the others after itself,
# adds a line to the output of a crash, and renumbers the signal by which the supervisor asks for stacks.
beyond='/usr/bin/python3 or asan or deadlock or every_threads_stacks or only_forking or colour_codes'
PATH=$tools:$PATH "$top/ci/arm64-python.sh" -m pytest -q -p no:cacheprovider -k "not ($beyond)" "$@"
