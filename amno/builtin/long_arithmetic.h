// Operations by GMP, whose time and work space may grow faster than their operands.
#pragma once

#include "amno/builtin/builtin.h"
#include "amno/term/number.h"

// No integer has this many bits, and GMP can hold none with four times as many.
#define AMNO_MOST_BITS (UINT64_C(1) << 35)

// These may run in another thread, so they use nothing but their operands.
typedef void amno_integer_function(mpz_ptr result, mpz_srcptr a, mpz_srcptr b);
typedef void amno_rational_function(mpq_ptr result, mpq_srcptr a, mpq_srcptr b);

// How long an operation takes for each limb, against a product.
typedef enum { AMNO_LIKE_A_SUM = 0, AMNO_LIKE_A_PRODUCT = 1, AMNO_LIKE_A_DIVISOR = 16 } amno_arithmetic_cost;

typedef struct {
    amno_integer_function *on_integers; // or else
    amno_rational_function *on_rationals;
    amno_arithmetic_cost cost;
    size_t limbs; // a bound on the operands and the result
} amno_long_operation;

// Does it, and charges its time and its work space. AMNO_TOO_BIG if there is no memory for it, or if the job stops
// before it ends.
amno_outcome amno_operate(amno_machine *machine, amno_long_operation operation, mpq_srcptr a, mpq_srcptr b,
                          amno_value *result);

// The cost of a product, quotient or divisor. With one short operand it takes little longer than a sum.
amno_arithmetic_cost amno_cost_with(amno_arithmetic_cost cost, mpq_srcptr a, mpq_srcptr b);

// A count of 0 or more, cut to one of the same parity that is still too large for any result.
uint64_t amno_count_in(mpz_srcptr count);
