#!/bin/sh
# The Python of .envs/arm64, under qemu-user. It names this script as its executable, so it can be started again.
# Where gilroy has preloaded its own probe, the interpreter gets ARM64_PROBE in place of that.
root=$(cd "$(dirname "$0")/../.envs/arm64" && pwd)
probe=${LD_PRELOAD:+$ARM64_PROBE}
# Its packages were only unpacked, so the first run has to compile the standard library.
unset LD_PRELOAD PYTHONDONTWRITEBYTECODE
# With whole paths for the libraries, since gilroy reads their symbols from outside the emulator.
exec qemu-aarch64 -L "$root" -0 "$0" -E "PYTHONHOME=$root/usr" -E "LD_PRELOAD=$probe" \
    -E "LD_LIBRARY_PATH=$root/lib/aarch64-linux-gnu:$root/usr/lib/aarch64-linux-gnu" "$root/usr/bin/python3" "$@"
