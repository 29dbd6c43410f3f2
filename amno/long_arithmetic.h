// Operations on integers whose time and work space grow faster than their operands.
#pragma once

#include "amno/machine.h"

typedef void amno_integer_operation(mpz_ptr result, mpz_srcptr a, mpz_srcptr b);

// How long an operation takes for each limb, against a product.
typedef enum { AMNO_LIKE_A_SUM = 0, AMNO_LIKE_A_PRODUCT = 1, AMNO_LIKE_A_DIVISOR = 16 } amno_arithmetic_cost;

// Below this many limbs, an operation needs no care.
enum { AMNO_FEW_LIMBS = 1 << 10 };

bool amno_operate_with_care(amno_machine *machine, amno_integer_operation *operation, amno_arithmetic_cost cost,
                            size_t limbs, mpz_ptr result, mpz_srcptr a, mpz_srcptr b);

// Does it, and charges its time and its work space. `limbs` bounds the operands and the result. False if there is no
// memory for it, or if the job stops before it ends.
static inline bool amno_operate(amno_machine *machine, amno_integer_operation *operation, amno_arithmetic_cost cost,
                                size_t limbs, mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    if (limbs >= AMNO_FEW_LIMBS) return amno_operate_with_care(machine, operation, cost, limbs, result, a, b);
    operation(result, a, b);
    return true;
}

// A product, quotient or divisor with one short operand takes little longer than a sum.
static inline amno_arithmetic_cost amno_cost_with(amno_arithmetic_cost cost, mpz_srcptr a, mpz_srcptr b) {
    return mpz_size(a) < AMNO_FEW_LIMBS / 64 || mpz_size(b) < AMNO_FEW_LIMBS / 64 ? AMNO_LIKE_A_SUM : cost;
}
