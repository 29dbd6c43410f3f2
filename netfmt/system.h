// The system relations, listed once.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Stored files hold these by number, so a new one goes last. `a>b` is LESS of b and a. A row gives:
//
//   its name and spelling. No program can write one that starts with `~`, which is only the inverse of another
//     `Text.Size` is the name Size of the standard module Text, and one that ends in `_` is private. If the module also
//     has a relation of that name without the `_`, this is its shortcut: it does the same when the inputs are known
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
    X(IS_STRING, "IsString", "b", "", is_string, ({0}), "") \
    X(INDEX, "Lists.Index_", "l", "l", index, ({0}), "") \
    X(AT, "Lists.At_", "kii", "k", at, ({0}), "") \
    X(PUT, "Maps.Put", "mkk", "m", put, ({0}), "") \
    X(REMOVE, "Maps.Remove", "mk", "m", remove, ({0}), "") \
    X(GET, "Maps.Get_", "mk", "k", get, ({0}), "") \
    X(CANDIDATES, "Maps.Candidates_", "mp", "l", candidates, ({0}), "") \
    X(GET_OR, "Maps.GetOr", "mkk", "k", get_or, ({0}), "") \
    X(KEY_COUNT, "Maps.KeyCount", "m", "i", key_count, ({0}), "") \
    X(KEYS, "Maps.Keys", "m", "l", keys, ({0}), "") \
    X(VALUES, "Maps.Values", "m", "l", values, ({0}), "") \
    X(PAIRS, "Maps.Pairs", "m", "l", pairs, ({0}), "") \
    X(CONCAT, "Text.Concat_", "ss", "s", concat, ({NETFMT_STRIP_SUFFIX, "21"}, {NETFMT_STRIP_PREFIX, "20"}), "") \
    X(STRIP_SUFFIX, "~Concat", "ss", "s", strip_suffix, ({0}), "") \
    X(STRIP_PREFIX, "~Concat", "ss", "s", strip_prefix, ({0}), "") \
    X(CUTS, "Text.Cuts_", "bp", "l", cuts, ({0}), "") \
    X(PREFIX, "Text.Prefix_", "si", "s", prefix, ({0}), "") \
    X(SIZE, "Text.Size", "s", "i", size, ({0}), "") \
    X(SLICE, "Text.Slice", "sii", "s", slice, ({0}), "") \
    X(SPLIT, "Text.Split", "ss", "l", split, ({0}), "") \
    X(WORDS, "Text.Words", "s", "l", words, ({0}), "") \
    X(JOIN, "Text.Join", "ls", "s", join, ({0}), "") \
    X(PLACES, "Text.Places_", "ss", "l", places, ({0}), "") \
    X(CONTAINS, "Text.Contains", "ss", "", contains, ({0}), "") \
    X(TRIM, "Text.Trim", "s", "s", trim, ({0}), "") \
    X(UPPER, "Text.Upper", "s", "s", upper, ({0}), "") \
    X(LOWER, "Text.Lower", "s", "s", lower, ({0}), "") \
    X(NUMBER, "Text.Number_", "s", "n", number, ({NETFMT_FROM_NUMBER, "1"}), "") \
    X(FROM_NUMBER, "~Number", "n", "s", show, ({0}), "") \
    X(SHOW, "Text.Show", "k", "s", show, ({0}), "") \
    X(MATCHES, "Text.Matches", "ss", "l", matches, ({0}), "") \
    X(REPLACE, "Text.Replace", "sss", "s", replace, ({0}), "") \
    X(WITHIN, "Within", "ii", "i", less_equal, ({0}), "")

// Name, letter, and what a type error says is needed. An input must be bound; one of the last three kinds, known.
#define NETFMT_KINDS(X) \
    X(NUMBER, 'n', "a number") \
    X(INTEGER, 'i', "an integer") \
    X(STRING, 's', "a string") \
    X(DATE, 'd', "a date such as \"2024-03-25\"") \
    X(ORDERED, 'o', "two numbers or two strings") \
    X(BOUND, 'b', "a value") \
    X(PARTIAL, 'p', "a value") /* what is known of it only saves work */ \
    X(LIST, 'l', "a list") \
    X(MAP, 'm', "a map") \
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

// These two mean the same.
static inline bool netfmt_is_range(uint32_t relation) {
    return relation == NETFMT_RANGE || relation == NETFMT_WITHIN;
}

// The constructors that the module Maps adds to a grammar. No program can declare such a name. In an answer, the first
// holds the map's pairs in standard order, which is a call that makes the map again.
#define NETFMT_MAP_NAME "Maps.Of"
#define NETFMT_TRIE_NAME "Maps.Node"
enum { NETFMT_TRIE_WIDTH = 8 };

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
