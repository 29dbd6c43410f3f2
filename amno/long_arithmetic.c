#include "amno/long_arithmetic.h"

#include <stdlib.h>

enum {
    // In multiples of `limbs`. A sum is made and then copied to its box. The others need GMP's work space too.
    SUM_SPACE = 2,
    PRODUCT_SPACE = 6,
    STEPS_FOR_A_LIMB = 128,
    LEAST_WORK_ASIDE = 1 << 17, // limbs of a product, which takes some 20 ms
    MOST_LIMBS = 1 << 29,       // GMP counts them in an int
};

// It has copies of the operands, since it may outlive the machine.
typedef struct {
    amno_integer_operation *operation;
    mpz_t result, a, b;
    bool is_square; // which GMP does faster, if it sees one operand
} task;

static void run_task(void *data) {
    task *self = data;
    self->operation(self->result, self->a, self->is_square ? self->a : self->b);
}

static bool operate_aside(amno_integer_operation *operation, mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    task *self = netfmt_allocate(1, sizeof *self);
    self->operation = operation;
    self->is_square = mpz_cmp(a, b) == 0;
    mpz_inits(self->result, self->a, self->b, NULL);
    mpz_set(self->a, a);
    if (!self->is_square) mpz_set(self->b, b);
    if (!netfmt_run_aside(run_task, self)) return false;
    mpz_swap(result, self->result);
    mpz_clears(self->result, self->a, self->b, NULL);
    free(self);
    return true;
}

bool amno_operate_with_care(amno_machine *machine, amno_integer_operation *operation, amno_arithmetic_cost cost,
                            size_t limbs, mpz_ptr result, mpz_srcptr a, mpz_srcptr b) {
    if (limbs >= MOST_LIMBS) return false;
    const size_t bytes = limbs * sizeof(mp_limb_t) * (cost == AMNO_LIKE_A_SUM ? SUM_SPACE : PRODUCT_SPACE);
    if (!amno_can_afford(machine, bytes + machine->heap.young_box_bytes)) return false;
    amno_note_steps(machine, limbs * cost * STEPS_FOR_A_LIMB);
    amno_charge(machine, (int64_t)bytes); // or all workers could afford the same bytes
    bool is_done = true;
    if (limbs * cost >= LEAST_WORK_ASIDE)
        is_done = operate_aside(operation, result, a, b);
    else
        operation(result, a, b);
    if (is_done) amno_charge(machine, -(int64_t)bytes);
    return is_done;
}
