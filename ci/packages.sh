#!/bin/sh
# Usage: ci/packages.sh GROUP...
# Makes sure that the packages of these groups in packages.txt are there. On Debian and Ubuntu it installs
# those that are not; elsewhere, or with INSTALL_PACKAGES=no, it lists them.
set -eu

table=${PACKAGES_TABLE:-$(dirname "$0")/packages.txt}
python=${PYTHON:-python3}
PATH=$PATH:/usr/sbin:/sbin

is_present() {
    what=${1#*:}
    case $1 in
    command:*) command -v "$what" ;;
    module:*) pkg-config --exists "$what" ;;
    header:*) echo "#include <$what>" | ${CC:-cc} -E - ;;
    python:*) "$python" -c "import $what" ;;
    python-headers:) test -f "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ;;
    esac >/dev/null 2>&1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif [ -t 0 ]; then
        sudo "$@"
    else
        sudo -n "$@"
    fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

can_install() {
    [ "${INSTALL_PACKAGES:-yes}" != no ] && command -v apt-get >/dev/null &&
        { [ "$(id -u)" = 0 ] || command -v sudo >/dev/null; }
}

# One question to dpkg settles the usual case, in which nothing is missing.
# shellcheck disable=SC2016,SC2046
installed=$(dpkg-query -W -f '${db:Status-Status}:${Package} ' $(awk '/^[a-z]/ { print $2 }' "$table") 2>/dev/null) || :

needed='' optional=''
while read -r group package probe; do
    case " $* " in *" ${group%\?} "*) ;; *) continue ;; esac
    case " $installed $needed $optional " in *" installed:$package "* | *" $package "*) continue ;; esac
    if [ -z "$package" ] || is_present "$probe"; then
        continue
    fi
    case $group in
    *\?) optional="$optional $package" ;;
    *) needed="$needed $package" ;;
    esac
done <"$table"
[ -n "$needed$optional" ] || exit 0

if can_install; then
    echo "Installing missing packages with apt-get:$needed$optional"
    apt_get update || echo "apt-get update failed; trying with the package lists as they are." >&2
    # shellcheck disable=SC2086
    if [ -z "$needed" ] || apt_get install -y --no-install-recommends $needed; then
        needed=''
    fi
    left=''
    for package in $optional; do
        apt_get install -y --no-install-recommends "$package" || left="$left $package"
    done
    optional=$left
fi

[ -z "$optional" ] || echo "Going on without:$optional" >&2
if [ -n "$needed" ]; then
    echo "Please install these packages (the names are Debian's), then try again:$needed" >&2
    exit 1
fi
