// Whether an element forks, and if not, why.
#pragma once

// Name, word in JSON, and text. Those before IS_SHORT are of recursive relations with rules, outside inner searches.
#define AMNO_FORK_VERDICTS(X) \
    X(FORKS, "forks", "yes") \
    X(GOES_FIRST, "first", "no: it goes first, and others fork beside it") \
    X(IS_ALONE, "alone", "no: no recursive element can run beside it") \
    X(LACKS_INPUT, "unknown-input", "no: an input may not be known") \
    X(SHARES_OUTPUT, "bound-output", "no: an output is not fresh") \
    X(MAY_CHOOSE, "not-determinate", "no: it may leave a choice or a waiting element") \
    X(IS_SHORT, "short", "no: not recursive, so too little work") \
    X(IS_SEARCH, "search", "no: it is an inner search") \
    X(IS_IN_SEARCH, "in-search", "no: it runs inside an inner search")

typedef enum {
#define X(name, word, text) AMNO_##name,
    AMNO_FORK_VERDICTS(X)
#undef X
        AMNO_NO_VERDICT
} amno_fork_verdict;
