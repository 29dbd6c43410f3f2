// Puts small questions to a machine: some elements, on given values. Remembered calls stay in the program's tables from
// one question to the next.
//
// Values are kept *frozen*: interned, with each unbound point made a numbered constant that no program can name.
#pragma once

#include "amno/core/machine.h"
#include "amno/why/explanation.h"

typedef struct {
    const amno_question *question;
    amno_explanation *explanation;
    amno_machine *machine;
    uint32_t frozen_point; // the constructor
    uint64_t spent;        // in fuel
    uint64_t shown_bytes;  // that the steps so far will take
    bool is_reporting;     // the query itself runs, so what it says goes to the user
    bool is_satisfied;     // a listener has had enough
    amno_values frozen, unbound;
    amno_hash_map rows; // of tables, by their hashes
} amno_inquiry;

// What a step is about.
typedef struct {
    netfmt_element_kind kind;
    uint32_t id, inputs, outputs;
} amno_subject;

static inline amno_subject amno_subject_of(const netfmt_element *element) {
    return (amno_subject){element->kind, element->kind == NETFMT_DIFFERENCE ? 0 : element->id, element->inputs,
                          element->outputs};
}
static inline bool amno_is_structure(const netfmt_element *element) {
    return element->kind == NETFMT_CONSTRUCTOR || element->kind == NETFMT_LITERAL;
}
static inline const netfmt_relation *amno_source_of(const amno_inquiry *inquiry, uint32_t relation) {
    return &inquiry->machine->program->grammar->relations.items[relation];
}

amno_subject amno_call_of(const amno_inquiry *inquiry, uint32_t relation);
// For a call, that of the relation which says what it means.
amno_subject amno_meaning_of(const amno_inquiry *inquiry, amno_subject subject);

// At any depth.
bool amno_has_frozen_point(amno_inquiry *inquiry, const amno_value *values, uint32_t count);

// These two begin a question, whose answers are the points of its element or rule. The first `given` of the element's
// points, or of the rule's head, get the frozen values; with `thaws`, their unbound points are unbound again.
void amno_ask_element(amno_inquiry *inquiry, amno_subject subject, const amno_value *values, uint32_t given,
                      bool thaws);
// It takes only the first `count` of the elements that are no structure. False if the structure does not fit.
bool amno_ask_rule(amno_inquiry *inquiry, const netfmt_rule *rule, const amno_value *values, uint32_t given, bool thaws,
                   uint32_t count);
// The question must also satisfy this call, on the same points, which goes first.
void amno_ask_first(amno_inquiry *inquiry, uint32_t relation);

typedef struct {
    // It gets each answer, frozen, and how many numbers frozen points have taken. False if it wants no more.
    bool (*take)(void *context, const amno_value *values, uint32_t numbered);
    void *context;
    uint32_t numbered; // that are taken already
    bool takes_undecided;
} amno_answer_taker;

typedef enum { AMNO_EXHAUSTED, AMNO_SATISFIED, AMNO_TIRED } amno_inquiry_end;

// It can be called again after AMNO_TIRED, which it also gives once the explanation is cut short. `take` may be NULL.
amno_inquiry_end amno_pursue(amno_inquiry *inquiry, uint64_t fuel, amno_answer_taker taker);
// The same, for the first answer alone, which it copies.
amno_inquiry_end amno_find_first(amno_inquiry *inquiry, uint64_t fuel, amno_values *values, uint32_t *numbered);

// Appends a step about these frozen values, and returns it.
amno_why_step *amno_add_why_step(amno_inquiry *inquiry, amno_why_kind kind, uint32_t depth, amno_subject subject,
                                 const amno_value *values);
