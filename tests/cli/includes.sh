#!/bin/bash
# scripts/check_includes.py finds planted upward includes and circles.
source "$(dirname "$0")/../support/helpers.sh"

# plant FILE HEADER...: a source file that includes the headers.
plant() {
    mkdir -p "$(dirname "$scratch/tree/$1")"
    printf '#include "%s"\n' "${@:2}" >"$scratch/tree/$1"
}

# expect_fault TEXT FILE HEADER: the check fails with that file, and says why.
expect_fault() {
    plant "$2" "$3"
    expect_status 1 scripts/check_includes.py "$scratch/tree"
    expect_equal "lines with '$1'" 1 "$(grep -cF "$1" "$scratch/stderr")"
    rm "$scratch/tree/$2"
}

plant amno/core/net.c amno/amno.h netfmt/bytes.h
plant amno/loop.c amno/memo/table.h
plant engine/job/a.c engine/job/b.h engine/base/clock.h scheduler/load.h
plant engine/job/b.h engine/job/c.h
plant engine/job/c.c engine/job/a.h engine/job/d.h
expect_status 0 scripts/check_includes.py "$scratch/tree"

expect_fault "a circle of 4 modules" engine/job/d.c engine/job/a.h
expect_fault "netfmt/text.c:1: upward include" netfmt/text.c amno/amno.h
expect_fault "upward include" scheduler/load.c engine/base/clock.h
expect_fault "upward include" amno/term/heap.h amno/run/stepper.h
expect_fault "upward include" amno/explain/survey.c amno/loop.h
expect_fault "upward include" engine/base/clock.c engine/rank/driver.h
expect_fault "upward include" netfmt/flogol/parse/lexer.c netfmt/flogol/lower/net.h
expect_fault "is in no layer" engine/base/clock.c ../rank/driver.h
expect_fault "not among the LAYERS" engine/new/thing.c engine/base/clock.h
