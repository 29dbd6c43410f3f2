#include "amno/builtin/long_arithmetic.h"

#include <stdlib.h>

enum {
    FEW_LIMBS = 1 << 10, // below this, an operation needs no care
    // In multiples of `limbs`. A sum is made and then copied to its box. The others need GMP's work space too.
    SUM_SPACE = 2,
    PRODUCT_SPACE = 6,
    STEPS_FOR_A_LIMB = 128,
    LEAST_WORK_ASIDE = 1 << 17, // limbs of a product, which takes some 20 ms
    MOST_IDLE_LIMBS = 1 << 17,
    MOST_LIMBS = 1 << 29, // GMP counts them in an int
};

static void apply(const amno_long_operation *operation, mpq_ptr result, mpq_srcptr a, mpq_srcptr b) {
    if (operation->on_integers)
        operation->on_integers(mpq_numref(result), mpq_numref(a), mpq_numref(b));
    else
        operation->on_rationals(result, a, b);
}

// It has copies of the operands, since it may outlive the machine.
typedef struct {
    amno_long_operation operation;
    mpq_t result, a, b;
    bool is_square; // which GMP does faster, if it sees one operand
} task;

static void run_task(void *data) {
    task *self = data;
    apply(&self->operation, self->result, self->a, self->is_square ? self->a : self->b);
}

static bool operate_aside(amno_long_operation operation, mpq_ptr result, mpq_srcptr a, mpq_srcptr b) {
    task *self = netfmt_allocate(1, sizeof *self);
    self->operation = operation;
    self->is_square = mpq_equal(a, b);
    mpq_inits(self->result, self->a, self->b, NULL);
    mpq_set(self->a, a);
    if (!self->is_square) mpq_set(self->b, b);
    if (!netfmt_run_aside(run_task, self)) return false;
    mpq_swap(result, self->result);
    mpq_clears(self->result, self->a, self->b, NULL);
    free(self);
    return true;
}

static bool operate_with_care(amno_machine *machine, amno_long_operation operation, mpq_srcptr a, mpq_srcptr b) {
    const size_t limbs = operation.limbs;
    if (limbs >= MOST_LIMBS) return false;
    const size_t bytes = limbs * sizeof(mp_limb_t) * (operation.cost == AMNO_LIKE_A_SUM ? SUM_SPACE : PRODUCT_SPACE);
    if (!amno_can_afford(machine, bytes + machine->heap.young_box_bytes)) return false;
    amno_note_steps(machine, limbs * operation.cost * STEPS_FOR_A_LIMB);
    amno_charge(machine, (int64_t)bytes); // or all workers could afford the same bytes
    bool is_done = true;
    if (limbs * operation.cost >= LEAST_WORK_ASIDE)
        is_done = operate_aside(operation, machine->scratch.number, a, b);
    else
        apply(&operation, machine->scratch.number, a, b);
    if (is_done) amno_charge(machine, -(int64_t)bytes);
    return is_done;
}

amno_outcome amno_operate(amno_machine *machine, amno_long_operation operation, mpq_srcptr a, mpq_srcptr b,
                          amno_value *result) {
    mpq_ptr number = machine->scratch.number;
    if (operation.limbs < FEW_LIMBS)
        apply(&operation, number, a, b);
    else if (!operate_with_care(machine, operation, a, b))
        return AMNO_TOO_BIG;
    amno_note_steps(machine, 2 * operation.limbs);
    *result = operation.on_integers ? amno_new_integer(machine, mpq_numref(number)) : amno_new_number(machine, number);
    if (operation.limbs > MOST_IDLE_LIMBS) {
        mpq_clear(number);
        mpq_init(number);
    }
    return AMNO_HOLDS;
}

amno_arithmetic_cost amno_cost_with(amno_arithmetic_cost cost, mpq_srcptr a, mpq_srcptr b) {
    return amno_limbs_of(a) < FEW_LIMBS / 64 || amno_limbs_of(b) < FEW_LIMBS / 64 ? AMNO_LIKE_A_SUM : cost;
}

uint64_t amno_count_in(mpz_srcptr count) {
    return mpz_cmp_ui(count, AMNO_MOST_BITS * 4) < 0 ? mpz_get_ui(count) : AMNO_MOST_BITS * 4 + (mpz_odd_p(count) != 0);
}
