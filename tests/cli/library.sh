#!/bin/bash
# Programs outside the source build against an installed libamno, by pkg-config and by CMake, and run cleanly.
source "$(dirname "$0")/../support/helpers.sh"
cd "$scratch"
expect_status 0 cmake --install "$(dirname "$amno")/.." --prefix "$scratch/first"
mv first prefix
cp "$root"/tests/library/*.c .
library=$(find "$scratch/prefix" -name libamno.so)
export PKG_CONFIG_PATH=${library%/*}/pkgconfig LD_LIBRARY_PATH=${library%/*}
read -ra flags <<<"$(pkg-config --cflags --libs libamno gmp)"
version=$("$amno" --version | sed -n 's/^amno //p')
expect_output "$version" pkg-config --modversion libamno

expect_equal "what it exports" "$(grep -oE '\blibamno_[a-z_]+\(' prefix/include/libamno.h | tr -d '(' | sort -u)" \
    "$(nm -D --defined-only "$library" | cut -d' ' -f3 | sort)"
expect_equal "the libraries of clusters that it needs" "" "$(ldd "$library" | grep -E 'mpi|hwloc' || true)"

cc -g "-fsanitize=${AMNO_SANITIZE:-address,undefined}" -fno-sanitize-recover=all -pthread -o client client.c "${flags[@]}"
expect_output "libamno $version" ./client
expect_equal "what the library printed" "" "$(cat stderr)"
[[ -z ${AMNO_SANITIZE-} ]] || exit 0

cc -o short_of_memory short_of_memory.c "${flags[@]}"
expect_output "went on" ./short_of_memory

# The manual's example, as it stands there.
# shellcheck disable=SC2016
block() { sed -n '/^```'"$1"'$/,/^```$/{/^```/d;p}' "$root/docs/library.md"; }
mkdir example
block c >example/example.c
block cmake >example/CMakeLists.txt
expect_status 0 cmake -G Ninja -S example -B example/build "-DCMAKE_PREFIX_PATH=$scratch/prefix"
expect_status 0 cmake --build example/build
expect_status 0 env -u LD_LIBRARY_PATH example/build/example
expect_equal "the example's output" "$(block text)" "$(sort stdout)"
