// What the parts of the translation share: translate.c, translate_arithmetic.c and translate_calls.c.
#pragma once

#include "amno/core/machine.h"
#include "amno/domain/forms.h"

// A comparison of a form with 0, which one alternative of a call needs.
typedef struct {
    amno_constraint_kind kind;
    amno_form form;
    uint32_t alternative;
} amno_requirement;

typedef struct {
    amno_machine *machine;
    amno_forms forms;
    amno_hash_map forms_of_points;
    amno_values defined; // points that have got a form, and whose goals have not yet been tried again

    // While an alternative is translated, its comparisons are gathered here. Whatever else it posts holds anyway.
    uint32_t alternative; // NETFMT_NONE outside one
    bool is_refuted;      // it cannot hold
    NETFMT_VECTOR(amno_requirement) requirements;
} amno_modeller;

// Of a number, or of a point that has one.
amno_form amno_form_for(amno_modeller *modeller, amno_value value);
void amno_give_form(amno_modeller *modeller, amno_value point, amno_form form);

// These return false if the model cannot say it. They have then posted only what follows from it.

bool amno_require(amno_modeller *modeller, amno_constraint_kind kind, amno_form form);
// Gives `*place` the form if it has none, and otherwise requires the two to be equal.
bool amno_settle(amno_modeller *modeller, amno_form *place, amno_form form);
// A system element, an edge or an equality, on the forms of its points. It gives forms to those that had none.
bool amno_translate_element(amno_modeller *modeller, uint32_t operation, amno_form *points);
// A call that was postponed.
bool amno_translate_call(amno_modeller *modeller, amno_value goal);
