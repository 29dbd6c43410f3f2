// The report on one rule in one direction, in each format. Operators, tiers and rules count from 1 there.
#pragma once

#include "amno/explain/survey.h"

typedef struct {
    const netfmt_grammar *grammar;
    const netfmt_relation *relation;
    netfmt_buffer direction; // as text
    uint32_t rule;
    amno_survey survey;
    amno_tiers forms[AMNO_SIDE_COUNT], critical_path;
    uint64_t sheets_before;
    netfmt_buffer out, error;
    bool failed;
} engine_sheet;

// Prints what has been written, if that is much. False once printing has failed.
bool engine_pass_sheet_on(engine_sheet *sheet);

// Each operator's number, after `separator` for all but the first.
void engine_put_operators(amno_operators operators, char separator, netfmt_buffer *out);
// A row of a matrix, with the first of the `digits` for each 0 and the second for each 1.
void engine_put_matrix_row(engine_sheet *sheet, amno_matrix matrix, uint32_t number, const char *digits);

void engine_put_text_sheet(engine_sheet *sheet);
void engine_put_json_sheet(engine_sheet *sheet);
void engine_put_dot_sheet(engine_sheet *sheet);
