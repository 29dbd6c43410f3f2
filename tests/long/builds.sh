#!/bin/bash
# Usage: tests/long/builds.sh [other] [mpi] [big-endian] [aarch64]
# Builds amno in ways that the usual tests do not, and runs the cases and the stored files on each. By default, all.
#   other       with Clang, against MPICH, and without GLPK
#   mpi         against Debian's Open MPI and MPICH, and conda-forge's Open MPI 5, each under its own launcher and the
#               others'. It needs micromamba
#   big-endian  for s390x, run under qemu-user. Its libraries come from apt's sources into a temporary folder
#   aarch64     likewise, for 64-bit ARM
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
    cmp <(python3 tests/support/read_dump.py "$scratch/values.dump" | sort) \
        <(python3 tests/support/read_dump.py tests/fixtures/format1.dump | sort)
    bash tests/support/run_cases.sh "$1" one_worker "${@:2}"
}

other() {
    install_missing "${build_packages[@]}" python3 "${other_build_packages[@]}"
    local folder=$root/build-other
    configure "$folder" -DCMAKE_C_COMPILER=clang -DMPI_C_COMPILER=mpicc.mpich -DAMNO_GLPK=OFF -DAMNO_WERROR=ON
    build "$folder"
    ldd "$folder/bin/amno" | grep -E 'mpi|glpk' | awk '{ print $1 }' | cmp - <(echo libmpich.so.12)
    check_alone "$folder/bin/amno" tests/cases
    AMNO_TEST_LAUNCHER='mpirun.mpich -hosts 127.0.0.1 -iface lo' UCX_TLS=self,sm \
        bash tests/support/run_cases.sh "$folder/bin/amno" three_ranks jobs
}

# The launchers of each MPI stay on this host.
declare -A launchers=(
    [openmpi]='mpirun.openmpi -q --oversubscribe --stdin none'
    [openmpi5]="$root/build-mpi/conda/bin/mpirun --oversubscribe --stdin none"
    [mpich]='mpirun.mpich -hosts 127.0.0.1 -iface lo'
)

# check_mpi NAME WRAPPER VERSION
check_mpi() {
    local folder=$root/build-mpi/$1
    local -x AMNO_TEST_LAUNCHER=${launchers[$1]}
    configure "$folder" -DMPI_C_COMPILER="$2" -DAMNO_WERROR=ON
    build "$folder" amno
    "$folder/bin/amno" --version | grep -E "$3"
    bash tests/cli/launchers.sh "$folder/bin/amno"
    bash tests/support/run_cases.sh "$folder/bin/amno" three_ranks tests/cases jobs
}

# check_crossed NAME LAUNCHER
check_crossed() {
    local launcher status=0
    read -ra launcher <<<"$2"
    timeout 60 "${launcher[@]}" -n 2 "$root/build-mpi/$1/bin/amno" jobs/queens.flg >"$scratch/answers" \
        2>"$scratch/errors" </dev/null || status=$?
    ((status == 2)) && ! grep -q '^{' "$scratch/answers" && grep -q -- --no-mpi "$scratch/errors" && return
    echo "the build for $1 was not refused under $2: status $status" >&2
    cat "$scratch/errors" >&2
    exit 1
}

mpi() {
    install_missing "${build_packages[@]}" python3 "${other_build_packages[@]}"
    local conda=$root/build-mpi/conda name
    [[ -x $conda/bin/mpicc ]] || micromamba create -y -q -p "$conda" --override-channels -c conda-forge openmpi=5
    local -x TMPDIR=$scratch OMPI_CC=cc UCX_TLS=self,sm OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    local -x OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    check_mpi openmpi mpicc.openmpi 'Open MPI'
    check_mpi openmpi5 "$conda/bin/mpicc" 'Open MPI v5'
    check_mpi mpich mpicc.mpich MPICH
    AMNO_TEST_LAUNCHER="${launchers[mpich]} -pmi-port" bash tests/cli/launchers.sh "$root/build-mpi/mpich/bin/amno"
    for name in openmpi openmpi5; do
        check_crossed "$name" "${launchers[mpich]}"
        check_crossed "$name" "${launchers[mpich]} -pmi-port"
        check_crossed mpich "${launchers[$name]}"
    done
    check_crossed openmpi "${launchers[openmpi5]}"
}

# The headers are taken without their dependencies, which would bring a second compiler.
# unpack_foreign_libraries FOLDER ARCHITECTURE
unpack_foreign_libraries() {
    local apt=(apt-get -qq -o APT::Architecture="$2" -o APT::Architectures::="$2" -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$scratch/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch/apt")
    rm -rf "$scratch/apt"
    mkdir -p "$scratch"/apt/{lists,archives}/partial "$1"
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends \
        libmpich12 libhwloc15 libgmp10 libxxhash0 libutf8proc-dev libcsv-dev libjansson-dev libpcre2-8-0 libedit-dev
    (cd "$scratch/apt/archives" && "${apt[@]}" download libmpich-dev libhwloc-dev libgmp-dev libxxhash-dev libudev-dev \
        libpcre2-dev)
    for package in "$scratch"/apt/archives/*.deb; do dpkg-deb -x "$package" "$1"; done
}

# emulate PROCESSOR DEBIAN_ARCHITECTURE LOADER
emulate() {
    local folder=$scratch/build-$1 system=$scratch/$1 target=$1-linux-gnu cases
    local libraries=$system/usr/lib/$target
    install_missing "${build_packages[@]}" python3 qemu-user "gcc-$target" "libc6-dev-$2-cross"
    unpack_foreign_libraries "$system" "$2"
    # The loader's own link is absolute.
    ln -sfr "$system/lib/$target/$3" "$system/lib/$3"
    local -x PKG_CONFIG_SYSROOT_DIR=$system PKG_CONFIG_LIBDIR=$libraries/pkgconfig
    configure "$folder" \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$1" -DCMAKE_C_COMPILER="$target-gcc" -DAMNO_WERROR=ON \
        -DCMAKE_C_FLAGS="-isystem $system/usr/include -isystem $system/usr/include/$target" \
        -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link=$libraries:$system/lib/$target" -DCMAKE_PREFIX_PATH="$system/usr" \
        -DMPI_C_LIB_NAMES=mpich -DMPI_mpich_LIBRARY="$libraries/libmpich.so.12" -DMPI_SKIP_COMPILER_WRAPPER=ON \
        -DMPI_C_HEADER_DIR="$system/usr/include/$target/mpich" -DAMNO_GLPK=OFF
    build "$folder" amno
    printf '#!/bin/bash\nexec qemu-%s -L %q %q "$@"\n' "$1" "$system" "$folder/bin/amno" >"$scratch/amno"
    chmod +x "$scratch/amno"
    # The emulator's own memory would count towards these limits.
    mapfile -t cases < <(grep -rL --include='*.flg' -- '--memory-limit 24M' tests/cases)
    check_alone "$scratch/amno" "${cases[@]}"
}

big-endian() {
    emulate s390x s390x ld64.so.1
}

aarch64() {
    emulate aarch64 arm64 ld-linux-aarch64.so.1
}

(($#)) || set -- other mpi big-endian aarch64
for check in "$@"; do
    [[ $check =~ ^(other|mpi|big-endian|aarch64)$ ]] || wrong_usage "there is no check '$check'"
    "$check"
    echo "$check: passed"
done
