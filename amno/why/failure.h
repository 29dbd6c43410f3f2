// Shows how far each rule of a call gets: the longest start of its elements, in flow order, that has an answer.
#pragma once

#include "amno/why/inquiry.h"

// The call has no answer. Its frozen points stand for unbound ones.
void amno_explain_failure(amno_inquiry *inquiry, amno_subject subject, const amno_value *values);
