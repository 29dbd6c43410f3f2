// Rules as `amno analyze` shows them: as written, with nothing inlined, and with each `|` and IF opened in place.
#pragma once

#include "amno/amno.h"
#include "amno/compile/dependence_graph.h"
#include "amno/compile/verdict.h"

// A closure of this many takes 50 MB.
enum { AMNO_MOST_OPERATORS = 20000 };

// A relation with rules, in one direction.
typedef struct {
    const struct amno_direction *direction;
    uint32_t relation; // in the grammar
    bool in_search;    // only inner searches use it
} amno_use;

typedef NETFMT_VECTOR(amno_use) amno_uses;

// Lists the uses that the query reaches, but for `|` and IF. Its inputs are fresh, as in a run, unless it is to go
// `forward`. False, with a diagnostic, if one of their rules has too many operators.
bool amno_find_uses(amno_program *program, bool forward, amno_uses *uses, netfmt_buffer *error);

// `Append(known,known:fresh)`.
void amno_put_use(const amno_program *program, amno_use use, netfmt_buffer *out);

typedef struct {
    const char *name, *text; // `Append`, and `Append(t,y)=_1`
    netfmt_position position;
    amno_fork_verdict verdict;
    uint64_t gathered_in; // for survey.c
} amno_label;

typedef struct {
    amno_graph graph;
    NETFMT_VECTOR(amno_label) labels; // for each operator
    netfmt_arena arena;
} amno_survey;

amno_survey amno_survey_rule(amno_program *program, amno_use use, uint32_t rule);
void amno_free_survey(amno_survey *survey);
