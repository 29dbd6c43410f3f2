// Templates: the maps of compiled frames, as they travel. A bundle gives a map once, and then only the values of each
// frame that has it. The taker keeps such frames as they are until their turn, so passing them on is cheap too.
//
// A template is four lists, each led by its count: points; elements, as in element.h, with the numbers of their points;
// the numbers of the points that it returns; and of those that it receives. A point is a token: a small integer; a
// constructor, with the numbers of earlier points; NETFMT_TOKEN_POINT if it is free; or NETFMT_TOKEN_SHARED if it is
// the next of the frame's values.
#pragma once

#include "amno/core/machine.h"

// Part of the format. The points of such a net fit the registers, and an instance fits the heap's slack.
enum { AMNO_MOST_TEMPLATE_WORDS = 2000 };
_Static_assert((int)AMNO_MOST_TEMPLATE_WORDS <= (int)AMNO_RULE_REGISTERS,
               "a template's frame is resumed into registers");

// Whether each frame gives this point's value.
static inline bool amno_is_given(const amno_point *point) {
    return point->kind == AMNO_SLOT ||
           (point->kind == AMNO_CONSTANT && !amno_is_small(point->word) && !amno_is_constructor(point->word));
}

// The number of the map's template among the machine's.
uint32_t amno_template_of(amno_machine *machine, const amno_net *map);
// The code of a frame: a RESUME, and an ENTER of the template with this number. NULL if it is malformed.
const amno_instruction *amno_read_template(const amno_program *program, netfmt_arena *arena,
                                           netfmt_bytes frame_template, uint32_t number);
// The same, made once for a machine.
const amno_instruction *amno_template_code(amno_machine *machine, netfmt_bytes frame_template);
void amno_free_templates(amno_machine *machine);
