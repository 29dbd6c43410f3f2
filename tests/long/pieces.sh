#!/bin/bash
# Usage: tests/long/pieces.sh build/bin/pieces [BYTES...]
# Messages and broadcasts arrive whole. With no lengths it tries each side of a piece's end, as ctest does.
source "$(dirname "$0")/../support/helpers.sh"

lengths=("${@:2}")
((${#lengths[@]})) || lengths=(1 $((2 ** 20 - 1)) $((2 ** 20)) $((2 ** 20 + 1)) $((2 ** 24)) $((2 ** 24 + 1)))
expect_output "$(printf '%s\n' "${lengths[@]}")" on_ranks 3 "${lengths[@]}"
