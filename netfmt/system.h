// The system relations, listed once.
#pragma once

#include <stdint.h>

// Stored files hold these by number, so a new one goes last. `a>b` is LESS of b and a. A row gives:
//
//   its name and spelling. No program can write one that starts with `~`, which is only the inverse of another
//   a letter for each input and each output, from NETFMT_KINDS
//   the function that computes it, in the machine
//   how it runs backwards: for each input in turn, the relation and the places, from 0, of the points that give it
//   for a warning, what else it needs of values of those kinds
#define NETFMT_SYSTEM_RELATIONS(X) \
    X(ADD, "+", "nn", "n", add, ({NETFMT_SUBTRACT, "21"}, {NETFMT_SUBTRACT, "20"}), "") \
    X(SUBTRACT, "-", "nn", "n", subtract, ({NETFMT_ADD, "21"}, {NETFMT_SUBTRACT, "02"}), "") \
    X(NEGATE, "-", "n", "n", negate, ({NETFMT_NEGATE, "1"}), "") \
    X(MULTIPLY, "*", "nn", "n", multiply, ({0}), "") \
    X(DIVIDE, "/", "ii", "i", divide, ({0}), "a divisor that is not 0") \
    X(MODULO, "%", "ii", "i", modulo, ({0}), "a divisor that is not 0") \
    X(LESS, "<", "oo", "", less, ({0}), "") \
    X(LESS_EQUAL, "<=", "oo", "", less_equal, ({0}), "") \
    X(RANGE, "..", "ii", "i", less_equal, ({0}), "") \
    X(ABS, "Abs", "n", "n", abs, ({0}), "") \
    X(MIN, "Min", "nn", "n", min, ({0}), "") \
    X(MAX, "Max", "nn", "n", max, ({0}), "") \
    X(GCD, "Gcd", "ii", "i", gcd, ({0}), "") \
    X(BIT_AND, "BitAnd", "ii", "i", bit_and, ({0}), "") \
    X(BIT_OR, "BitOr", "ii", "i", bit_or, ({0}), "") \
    X(BIT_XOR, "BitXor", "ii", "i", bit_xor, ({0}), "") \
    X(POW, "Pow", "ni", "n", pow, ({0}), "an exponent of 0 or more") \
    X(SHIFT_LEFT, "ShiftLeft", "ii", "i", shift_left, ({0}), "a count of 0 or more") \
    X(SHIFT_RIGHT, "ShiftRight", "ii", "i", shift_right, ({0}), "a count of 0 or more") \
    X(CHARS, "Chars", "s", "l", chars, ({NETFMT_FROM_CHARS, "1"}), "") \
    X(COMPARE, "Compare", "kk", "i", compare, ({0}), "") \
    X(BEATS, "Beats", "n", "", beats, ({0}), "") \
    X(FROM_CHARS, "~Chars", "l", "s", from_chars, ({0}), "a list of code points") \
    X(RATIO, "Ratio", "nn", "n", ratio, ({0}), "a divisor that is not 0") \
    X(FLOOR, "Floor", "n", "i", floor, ({0}), "") \
    X(CEILING, "Ceiling", "n", "i", ceiling, ({0}), "") \
    X(ROUND, "Round", "ni", "n", round, ({0}), "") \
    X(SQRT, "Sqrt", "ni", "n", sqrt, ({0}), "a number that is not negative") \
    X(DAYS, "Days", "d", "i", days, ({NETFMT_FROM_DAYS, "1"}), "") \
    X(FROM_DAYS, "~Days", "i", "d", from_days, ({0}), "a day in the years 1 to 9999") \
    X(IS_NUMBER, "IsNumber", "b", "", is_number, ({0}), "") \
    X(IS_INTEGER, "IsInteger", "b", "", is_integer, ({0}), "") \
    X(IS_STRING, "IsString", "b", "", is_string, ({0}), "")

// Name, letter, and what a type error says is needed. An input must be bound; one of the last two kinds, known.
#define NETFMT_KINDS(X) \
    X(NUMBER, 'n', "a number") \
    X(INTEGER, 'i', "an integer") \
    X(STRING, 's', "a string") \
    X(DATE, 'd', "a date such as \"2024-03-25\"") \
    X(ORDERED, 'o', "two numbers or two strings") \
    X(BOUND, 'b', "a value") \
    X(LIST, 'l', "a list") \
    X(KNOWN, 'k', "a value")

typedef enum {
#define X(name, letter, words) NETFMT_KIND_##name = letter,
    NETFMT_KINDS(X)
#undef X
} netfmt_kind;

typedef enum {
#define X(name, ...) NETFMT_##name,
    NETFMT_SYSTEM_RELATIONS(X)
#undef X
        NETFMT_SYSTEM_COUNT
} netfmt_system;

enum { NETFMT_MOST_SYSTEM_INPUTS = 3 };

typedef struct {
    netfmt_system relation;
    const char *places; // NULL if the input cannot be computed
} netfmt_inverse;

typedef struct {
    const char *spelling;
    uint32_t inputs, outputs; // it has one output at most
    const char *kinds;        // of the inputs, then the output
    netfmt_inverse inverses[NETFMT_MOST_SYSTEM_INPUTS];
    const char *domain;
} netfmt_system_relation;
extern const netfmt_system_relation netfmt_system_relations[NETFMT_SYSTEM_COUNT];
