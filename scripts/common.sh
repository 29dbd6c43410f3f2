# shellcheck shell=bash
# What the scripts share: installing and building. Both write to standard error alone.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

# The comment at the top of the calling script is its help.
show_help() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

wrong_usage() {
    echo "$0: $1" >&2
    show_help >&2
    exit 2
}

# What to install by hand if a build fails on a system without apt.
unchecked_packages=()

install_missing() {
    if ! command -v apt-get >/dev/null; then
        unchecked_packages+=("$@")
        return
    fi
    local package missing=() as_root=() installed
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package in "$@"; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "As root, run: apt-get install --no-install-recommends ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    # One stale source must not stop the install, which reports for itself what it cannot find.
    "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# configure FOLDER CMAKE_OPTIONS...
configure() {
    local generator=() log
    [[ -f $1/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
    log=$(cmake -S "$root" -B "$1" "${generator[@]}" "${@:2}" 2>&1) && return
    echo "$log" >&2
    if ((${#unchecked_packages[@]})); then
        echo "Install your system's equivalents of these Debian packages: ${unchecked_packages[*]}" >&2
    fi
    exit 1
}

# build FOLDER [TARGET]
build() {
    cmake --build "$1" --parallel "$cores" ${2:+--target "$2"} </dev/null | sed -u '/^ninja: no work to do/d' >&2
}

# Gives build/bin/amno.
build_amno() {
    install_missing "${build_packages[@]}"
    [[ -f $root/build/build.ninja || -f $root/build/Makefile ]] || configure "$root/build"
    build "$root/build" amno
}
