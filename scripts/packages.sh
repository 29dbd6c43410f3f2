# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that each job needs. The other scripts source this file.

build_packages=(
    gcc libc6-dev cmake ninja-build pkg-config
    openmpi-bin libopenmpi-dev libhwloc-dev
    libgmp-dev libxxhash-dev libutf8proc-dev libcsv-dev libjansson-dev libpcre2-dev libedit-dev libglpk-dev
)
test_packages=(
    libcmocka-dev python3 procps graphviz groff-base binutils-x86-64-linux-gnu spin zsh
)
cluster_packages=(
    slurmd slurmctld slurm-client munge iproute2 util-linux
)
lint_packages=(
    git clang-format clang-tidy shellcheck flake8 mypy
)
simulation_packages=(
    python3 libsimgrid-dev
)
bench_packages=(
    python3 time gprolog swi-prolog-nox valgrind sqlite3 minizinc flatzinc
)
fuzz_packages=(
    clang libclang-rt-dev
)
coverage_packages=(
    gcovr
)
other_build_packages=(
    clang mpich libmpich-dev
)
