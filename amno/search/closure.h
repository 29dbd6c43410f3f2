// Closure and Distance, by the frontier method: each row of the image is taken in turn, an inner search finds the steps
// from it, and what is new joins the next tier. Results go out in batches, as choices that can be given away.
#pragma once

#include "amno/core/machine.h"

// The goal is a Closure or a Distance whose inputs are known.
void amno_begin_image(amno_machine *machine, amno_value goal);
// The goal is AMNO_RESUME_IMAGE.
void amno_resume_image(amno_machine *machine, amno_value goal);
// An answer of the inner search, and its end.
void amno_take_image_step(amno_machine *machine, amno_search_state *search, amno_value searched);
void amno_end_image_step(amno_machine *machine, const amno_search_state *search, amno_value goal);
// Frees the images of the choices that a cut is about to drop. They all belong to inner searches.
void amno_free_images_above(amno_machine *machine, const amno_choice *kept);
