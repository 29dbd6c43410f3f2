#!/bin/bash
# Usage: tests/long/builds.sh [other] [big-endian]
# Builds amno in ways that the usual tests do not, and runs the cases and the stored files on each. By default, both.
#   other       with Clang, against MPICH, and without GLPK
#   big-endian  for s390x, run under qemu-user. Its libraries come from apt's sources into a temporary folder
source "$(dirname "$0")/../../scripts/common.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$root"

# check_alone AMNO CASES... The stored files were written on x86-64.
check_alone() {
    "$1" --version
    "$1" show tests/fixtures/format1.dump --sort | cmp - tests/fixtures/values.txt
    cp tests/fixtures/search.checkpoint "$scratch"
    "$1" --resume "$scratch/search.checkpoint" | grep -x 62
    "$1" tests/fixtures/values.flg -o "$scratch/values.dump" --force
    cmp <(python3 tests/read_dump.py "$scratch/values.dump" | sort) \
        <(python3 tests/read_dump.py tests/fixtures/format1.dump | sort)
    bash tests/run_cases.sh "$1" one_worker "${@:2}"
}

other() {
    install_missing "${build_packages[@]}" python3 "${other_build_packages[@]}"
    local folder=$root/build-other
    configure "$folder" -DCMAKE_C_COMPILER=clang -DMPI_C_COMPILER=mpicc.mpich -DAMNO_GLPK=OFF -DAMNO_WERROR=ON
    build "$folder"
    ldd "$folder/bin/amno" | grep -E 'mpi|glpk' | awk '{ print $1 }' | cmp - <(echo libmpich.so.12)
    check_alone "$folder/bin/amno" tests/cases
    AMNO_TEST_LAUNCHER='mpirun.mpich -hosts 127.0.0.1 -iface lo' UCX_TLS=self,sm \
        bash tests/run_cases.sh "$folder/bin/amno" three_ranks jobs
}

# The headers are taken without their dependencies, which would bring a second compiler.
unpack_foreign_libraries() {
    local apt=(apt-get -qq -o APT::Architecture=s390x -o APT::Architectures::=s390x -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$scratch/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch/apt")
    mkdir -p "$scratch"/apt/{lists,archives}/partial "$1"
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends \
        libmpich12 libhwloc15 libgmp10 libxxhash0 libutf8proc-dev libcsv-dev libjansson-dev
    (cd "$scratch/apt/archives" && "${apt[@]}" download libmpich-dev libhwloc-dev libgmp-dev libxxhash-dev libudev-dev)
    for package in "$scratch"/apt/archives/*.deb; do dpkg-deb -x "$package" "$1"; done
}

big-endian() {
    install_missing "${build_packages[@]}" python3 "${cross_packages[@]}"
    local folder=$scratch/build system=$scratch/s390x target=s390x-linux-gnu cases
    local libraries=$system/usr/lib/$target
    unpack_foreign_libraries "$system"
    # The loader's own link is absolute.
    ln -sfr "$system/lib/$target/ld64.so.1" "$system/lib/ld64.so.1"
    local -x PKG_CONFIG_SYSROOT_DIR=$system PKG_CONFIG_LIBDIR=$libraries/pkgconfig
    configure "$folder" \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=s390x -DCMAKE_C_COMPILER=$target-gcc -DAMNO_WERROR=ON \
        -DCMAKE_C_FLAGS="-isystem $system/usr/include -isystem $system/usr/include/$target" \
        -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link=$libraries:$system/lib/$target" -DCMAKE_PREFIX_PATH="$system/usr" \
        -DMPI_C_LIB_NAMES=mpich -DMPI_mpich_LIBRARY="$libraries/libmpich.so.12" -DMPI_SKIP_COMPILER_WRAPPER=ON \
        -DMPI_C_HEADER_DIR="$system/usr/include/$target/mpich" -DAMNO_GLPK=OFF
    build "$folder" amno
    printf '#!/bin/bash\nexec qemu-s390x -L %q %q "$@"\n' "$system" "$folder/bin/amno" >"$scratch/amno"
    chmod +x "$scratch/amno"
    # The emulator's own memory would count towards these limits.
    mapfile -t cases < <(grep -rL --include='*.flg' -- '--memory-limit 24M' tests/cases)
    check_alone "$scratch/amno" "${cases[@]}"
}

(($#)) || set -- other big-endian
for check in "$@"; do
    [[ $check == other || $check == big-endian ]] || wrong_usage "there is no check '$check'"
    "$check"
    echo "$check: passed"
done
