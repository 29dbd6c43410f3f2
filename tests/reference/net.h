// The reference machine's nets, and what its files share.
#pragma once

#include "netfmt/interner.h"
#include "tests/reference/reference.h"

#include <gmp.h>

// The values come in standard order.
typedef enum { TERM_NUMBER, TERM_STRING, TERM_CONSTRUCTOR, TERM_POINT } term_kind;

// Never changed once made, so all nets share them.
typedef struct term {
    term_kind kind;
    uint32_t id; // of the constructor or the point
    uint32_t input_count;
    const struct term *const *inputs;
    mpq_t number;
    netfmt_bytes string;
} term;

typedef const term *const *tuple;
typedef NETFMT_VECTOR(tuple) tuple_list;

typedef struct {
    const term **items; // in the arena
    size_t count;
} term_list;

// Constructors and literals are not elements here: they are the bindings of the points that they put out.
typedef struct {
    const netfmt_element *source;
    tuple points;
    uint64_t rule_copy; // the substitution that brought it
    bool stuck;         // an inner search with no certain result
    bool mistyped;      // it met a value of the wrong kind, and no longer counts
    bool is_open;       // a Least or Greatest that no longer waits for its inputs
} net_element;

typedef struct {
    NETFMT_VECTOR(const term *) bindings; // for each point; NULL while it is unbound
    NETFMT_VECTOR(net_element) elements;  // those of the newest rule first, each rule's in flow order
} net;
typedef NETFMT_VECTOR(net) net_list;

typedef struct {
    bool recursive, on_cycle, has_choice;
    bool *inspects; // for each input and output
    bool *reached;  // for each relation
} relation_facts;

typedef struct {
    const netfmt_grammar *grammar;
    relation_facts *facts;
    netfmt_arena arena;
    int64_t work; // below zero, the run has given up, and functions return anything that ends it soon
    uint32_t nesting;
    reference_leaning leaning;
    reference_result result;
    struct memo_store *memo;
    struct fixpoint *cycle; // whose calls the search under way may take answers from before they are complete
} reference_machine;

static inline bool spend(reference_machine *machine, size_t work) {
    machine->work -= (int64_t)work;
    return machine->work >= 0;
}

static inline void give_up(reference_machine *machine) {
    machine->work = -1;
}

static inline bool is_integer(const term *value) {
    return value->kind == TERM_NUMBER && mpz_cmp_ui(mpq_denref(value->number), 1) == 0;
}

static inline bool is_cons(const term *value) {
    return value->kind == TERM_CONSTRUCTOR && value->id == NETFMT_LCONS;
}

// Whether the tuples that were found for an element are all that it can stand for.
typedef enum { CERTAIN, UNCERTAIN, MISTYPED } certainty;

// term.c
const term **new_tuple(reference_machine *machine, size_t width);
const term *new_point(reference_machine *machine, net *in);
const term *new_number(reference_machine *machine, const mpq_t value);
const term *new_small(reference_machine *machine, int64_t value);
const term *new_string(reference_machine *machine, netfmt_bytes text);
const term *new_literal(reference_machine *machine, netfmt_literal literal);
const term *new_constructor(reference_machine *machine, uint32_t id, tuple inputs);
const term *new_list(reference_machine *machine, tuple items, size_t count);
// Of a resolved list.
term_list items_of(reference_machine *machine, const term *list);
net copy_net(reference_machine *machine, const net *original);
void free_net(net *dead);
// What a point is bound to, or the unbound point that stands for it.
const term *follow(const net *in, const term *value);
// The same at every depth.
const term *resolve(reference_machine *machine, const net *in, const term *value);
// NULL if all are known.
const term *first_unbound(reference_machine *machine, const net *in, tuple values, uint32_t width);
// False if the net is empty. Of two unbound points, the lower is bound to the higher.
bool merge(reference_machine *machine, net *in, tuple left, tuple right, uint32_t width);
// The values, and perhaps the difference edges, as terms of another net, with new points for those that are unbound.
tuple carry_over(reference_machine *machine, const net *from, tuple values, uint32_t width, bool with_edges, net *to);
bool contains(reference_machine *machine, const tuple_list *list, tuple sought, uint32_t width);
// Standard order, of resolved and known values.
int compare_tuples(reference_machine *machine, tuple left, tuple right, uint32_t width);

// arithmetic.c. The values are of the right kinds. NULL if the relation has no value for them.
const term *arithmetic(reference_machine *machine, netfmt_system relation, const term *a, const term *b);

// maps.c and text.c. The values are known, and of the right kinds. NULL if the relation has no value for them.
const term *new_pair(reference_machine *machine, const term *head, const term *tail);
bool is_map(const reference_machine *machine, const term *value);
const term *map_result(reference_machine *machine, netfmt_system relation, tuple values);
const term *text_result(reference_machine *machine, netfmt_system relation, tuple values);
const term *missing_text(reference_machine *machine, netfmt_system relation, tuple values, uint32_t place);
// A bad pattern, or a list to join that is not of strings.
bool has_bad_text(reference_machine *machine, netfmt_system relation, tuple values);

// calendar.c. Each gives NULL unless its value is a date, or a day, of the years 1 to 9999.
const term *day_of_date(reference_machine *machine, const term *date);
const term *date_of_day(reference_machine *machine, const term *day);

// table.c
bool is_stray_beside_date(reference_machine *machine, const term *stray, const term *date);
certainty table_tuples(reference_machine *machine, const net *in, const net_element *element, tuple_list *out);

// system.c
bool system_waits(reference_machine *machine, const net *in, const net_element *element);
bool must_enumerate(const net *in, const net_element *element);
// Appends each tuple, of all its points, that an element which does not wait can stand for.
certainty system_tuples(reference_machine *machine, const net *in, const net_element *element, tuple_list *out);
// For an element that does not wait.
bool runs_backwards(const net *in, const net_element *element);
// Whether the other points of a mistyped element would have given the wrong input another value, had they come first.
bool could_run_backwards(reference_machine *machine, const net *in, const net_element *element);

// order.c
void find_relation_facts(reference_machine *machine);
static inline bool reaches(const reference_machine *machine, uint32_t caller, uint32_t callee) {
    return machine->facts[caller].reached[callee];
}
// The place of the element to begin next, or NETFMT_NONE if all wait.
uint32_t find_element(reference_machine *machine, const net *in);

// search.c
typedef struct {
    tuple_list outputs; // resolved; one for each derivation
    bool undecided, mistyped;
    net_list nets; // of the same
} inner_answers;
typedef enum { FIRST_ANSWER, DISTINCT_ANSWERS, ALL_ANSWERS } wanted_answers; // the second may still hold repeats
inner_answers search_inside(reference_machine *machine, uint32_t relation, tuple inputs, wanted_answers wanted);
// The same for a call whose points, all of them, are in a net.
inner_answers search_call(reference_machine *machine, uint32_t relation, const net *in, tuple points,
                          struct fixpoint *cycle);
void free_answers(inner_answers *answers);
// Drops the difference edges that can never be broken. False if one is broken.
bool normalize(reference_machine *machine, net *in);

static inline certainty certainty_of(const inner_answers *answers) {
    return answers->mistyped ? MISTYPED : answers->undecided ? UNCERTAIN : CERTAIN;
}

// memo.c and groups.c. These append nets that are not yet normalized. The first leaves the element in each.
certainty remembered_nets(reference_machine *machine, const net *in, const net_element *element, net_list *out);
bool range_over_groups(reference_machine *machine, net *in, net_list *out);
void free_memo(reference_machine *machine);

// inner.c: as system_tuples, for inner searches. An open answer of Any adds its points and edges to the net.
certainty inner_tuples(reference_machine *machine, net *in, const net_element *element, tuple_list *out);

// print.c
void put_tuple(const netfmt_grammar *grammar, netfmt_buffer *out, tuple values, size_t width);
char *line_of(reference_machine *machine, const net *answer, tuple head, uint32_t inputs, uint32_t outputs);
