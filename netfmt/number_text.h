// Reads a number as amno prints it: `-12.5`, `2.5e-3` or `Ratio(1,3)`.
#pragma once

#include "netfmt/bytes.h"

#include <gmp.h>

typedef enum { NETFMT_SPELLS_NUMBER, NETFMT_SPELLS_NO_NUMBER, NETFMT_PAST_EXPONENT_LIMIT } netfmt_number_reading;

netfmt_number_reading netfmt_read_number_text(netfmt_bytes text, mpq_ptr number);
