#!/bin/bash
# Usage: ci/system.sh glibc-2.28|glibc-2.41|arm64 [COMMAND...]
# Builds the files of that system under .envs, unless they are there, and runs the command inside it. The
# command sees the checkout at its usual path, and no network. Remove the folder after changing its recipe.
# The status is 3 where this machine lacks what the system needs.
set -euo pipefail

top=$(cd "$(dirname "$0")/.." && pwd -P)
name=${1:?usage: ci/system.sh SYSTEM [COMMAND...]}
root=$top/.envs/$name
shift

cannot() {
    echo "$name needs $1." >&2
    exit 3
}

packages_of() {
    awk -v group="$1" '$1 == group { printf "%s,", $2 }' "$top/ci/packages.txt"
}

# Through an archive, so that the files are the caller's. Its mounts are in a namespace of its own.
bootstrap() {
    mmdebstrap --quiet --mode=unshare --format=tar --skip=output/dev "$@" - | tar -x --no-same-owner -C "$root"
}

inside() {
    bwrap --bind "$root" / --dev /dev --proc /proc --ro-bind /sys /sys --tmpfs /tmp --bind "$top" "$top" \
        --chdir "$top" --unshare-pid --unshare-net --die-with-parent --clearenv --setenv HOME /tmp \
        --setenv PATH /usr/bin --setenv LANG C.UTF-8 --setenv INSTALL_PACKAGES no "$@"
}

# Debian 10 had this glibc, but has left the mirrors. conda-forge's sysroot holds AlmaLinux 8's, and all of its
# packages run on that.
make_glibc_2_28() {
    local sysroot=usr/x86_64-conda-linux-gnu/sysroot
    command -v micromamba >/dev/null || cannot micromamba
    # The wheel takes its libraries' licences from the unpacked packages. A later SQLite would bring ICU.
    CONDA_PKGS_DIRS=$root/packages micromamba create --quiet --yes --prefix "$root/usr" --relocate-prefix /usr \
        --override-channels --channel conda-forge sysroot_linux-64=2.28 gcc=14 gxx=14 binutils make pkg-config \
        glib yaml jansson libsqlite=3.50 libpng zlib zstd bzip2 liblzma-devel elfutils dlpack check gdb \
        bash coreutils findutils grep sed gawk util-linux python=3.12 pip hatchling pytest pytest-xdist jsonschema numpy \
        </dev/null >/dev/null
    mkdir -p "$root/etc" "$root/usr/include/libiberty"
    ln -s usr/bin "$root/bin"
    ln -s "$sysroot/lib64" "$root/lib64"
    ln -sf bash "$root/usr/bin/sh"
    ln -s "/$sysroot/usr/bin/"{ldd,getconf} "$root/usr/bin"
    ln -s "/$sysroot/usr/lib/locale" "$root/usr/lib"
    # The compiler brings libiberty without its headers.
    cp /usr/include/libiberty/{ansidecl,demangle,libiberty}.h "$root/usr/include/libiberty"
    # It would also write /usr/lib into all that it links, and so into the wheel.
    sed -i 's|-rpath /usr/lib||' "$root"/usr/lib/gcc/*/*/*specs
    echo /usr/lib >"$root/etc/ld.so.conf"
    inside "/$sysroot/sbin/ldconfig" -X 2>/dev/null
}

make_glibc_2_41() {
    bootstrap --variant=apt --dpkgopt=force-unsafe-io \
        --include="$(packages_of build)check,gdb,python3-pip" \
        --include=python3-pytest,python3-pytest-xdist,python3-jsonschema,python3-numpy trixie
}

# This machine's own release, whose cross compiler expects that glibc. Nothing of it is run to unpack it.
make_arm64() {
    local libraries
    libraries=$(packages_of build | grep -o 'lib[^,]*,' | tr -d '\n')
    # shellcheck disable=SC1091
    bootstrap --variant=extract --architectures=arm64 --include="${libraries}libpython3-dev,check" \
        --include=python3,python3-pytest,python3-pytest-xdist,libstdc++6 \
        "$(. /etc/os-release && echo "$VERSION_CODENAME")"
    # An absolute link would lead the linker to this machine's own files.
    find "$root" -type l -lname '/*' -printf '%p\0%l\0' | while read -rd '' link && read -rd '' target; do
        ln -sfnr "$root$target" "$link"
    done
}

recipe=make_${name//[-.]/_}
declare -F "$recipe" >/dev/null || { echo "There is no system \"$name\"." >&2 && exit 2; }
[ "$(uname -m)" = x86_64 ] || cannot "an x86-64 machine"
"$top/ci/packages.sh" build systems || cannot "those packages"
bwrap --dev-bind / / --unshare-net true || cannot "root, or user namespaces"

if [ ! -e "$root/.finished" ]; then
    echo "Building .envs/$name"
    rm -rf "$root" && mkdir -p "$root"
    "$recipe"
    touch "$root/.finished"
fi
[ $# = 0 ] || inside "$@"
