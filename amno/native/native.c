#include "amno/native/native.h"

#include "amno/native/code_space.h"
#include "amno/native/region.h"
#include "amno/native/routines.h"
#include "amno/run/execute.h"
#include "amno/term/trace.h"

#include <stdlib.h>

// The first is low, so that a short run gains too. Much code also misses the processor's caches, and then repays its
// making far later, so each piece raises the bar for the next.
enum { HOT_AFTER = 1000, HOTTER_BY = 64, HOTTEST = 1 << 16 };
// The counters of a larger program do not stay in the caches, so it counts only one arrival in so many. That is a
// prime, so as not to keep step with a loop.
enum { MOST_RELATIONS_COUNTED_EXACTLY = 1000, STRIDE = 31 };

struct amno_native {
    const void *handler; // of the instructions that are counted, or have code
    _Atomic uint32_t hot_after;
    uint32_t stride;
    _Atomic amno_native_status status;
    atomic_flag is_compiling; // it guards the rest
    amno_code_space space;
    amno_native_function *enter;
};

// Sites are made in the program's arena, so they may be written.
static amno_site *counter_of(const amno_instruction *code) {
    const bool heads_frame = code->opcode >= AMNO_OP_RESUME_0 && code->opcode <= AMNO_OP_RESUME_MANY;
    return amno_address(amno_tagged((heads_frame ? code : code - 1)->site, 0), 0);
}

static void thread(amno_instruction *code, size_t count) {
    amno_interpreter.thread(code, count);
    const amno_direction *direction = code->site ? code->site->callee : NULL;
    if (!direction) return;
    // A run that began here would skip the entry.
    amno_rethread(code, code + 1);
    for (size_t i = 1; i < count; i++) {
        if ((i > 1 && amno_family_of(&code[i]) != AMNO_OP_RESUME_0) || !amno_is_worth_entering(&code[i])) continue;
        counter_of(&code[i])->owner = direction;
        code[i].handler = amno_native_handler();
    }
}

static void name_code(const amno_translator *t, const uint8_t *start) {
    const amno_options *options = &t->program->options;
    netfmt_buffer name = {0};
    for (size_t i = 0; i <= t->marks.count; i++) {
        const amno_code_mark mark = i ? t->marks.items[i - 1] : (amno_code_mark){0};
        const size_t end = i < t->marks.count ? t->marks.items[i].offset : t->as.sections[0].count;
        name.count = 0;
        if (mark.direction)
            amno_put_operation(t->program, mark.direction->operation, &name);
        else
            netfmt_put_text(&name, i ? "amno: backtracking and rare cases" : "amno: entries and stops");
        if (end > mark.offset)
            options->name_code(options->name_context, start + mark.offset, end - mark.offset, netfmt_bytes_of(&name));
    }
    free(name.items);
}

static void publish(const amno_translator *t, const uint8_t *start) {
    for (const amno_native_entry *entry = t->entries.items; entry < t->entries.items + t->entries.count; entry++) {
        if (!entry->label) continue;
        amno_instruction *code = entry->outline->direction->code + (entry->code - entry->outline->direction->code);
        atomic_store_explicit(&code->native, start + amno_asm_offset(&t->as, entry->label), memory_order_release);
        amno_set_handler(code, t->program->native->handler);
    }
}

static amno_native_status install(amno_machine *machine, const amno_translator *t) {
    struct amno_native *native = machine->program->native;
    const size_t bytes = amno_code_pages(t->as.sections[0].count);
    // Code is never needed, so it leaves most of the memory to what is.
    if (native->space.used + bytes > AMNO_MOST_CODE_BYTES ||
        !amno_can_afford(machine, 4 * (native->space.used + bytes)))
        return AMNO_NATIVE_FULL;
    const uint8_t *start = amno_install_code(&native->space, netfmt_bytes_of(&t->as.sections[0]));
    if (!start) return AMNO_NATIVE_REFUSED;
    amno_charge(machine, (int64_t)bytes);
    machine->statistics.native_bytes += bytes;
    if (!native->enter) native->enter = (amno_native_function *)(uintptr_t)start;
    if (machine->program->options.name_code) name_code(t, start);
    publish(t, start);
    return AMNO_NATIVE_ON;
}

static void compile(amno_machine *machine, const amno_direction *direction, const amno_instruction *hot) {
    struct amno_native *native = machine->program->native;
    if (atomic_load(&native->status) == AMNO_NATIVE_ON && amno_suits_native(direction) && !atomic_load(&hot->native)) {
        netfmt_watch *watch = netfmt_set_watch(NULL);
        amno_translator t = {.program = machine->program};
        amno_translate_region(&t, direction, hot);
        atomic_store(&native->status, install(machine, &t));
        amno_free_translator(&t);
        netfmt_set_watch(watch);
    }
    if (!atomic_load(&hot->native))
        amno_rethread(direction->code + (hot - direction->code), direction->code + direction->instruction_count);
}

// Counts an arrival, and returns the code if that makes some. Threads may lose each other's counts.
static const void *warm(amno_machine *machine, const amno_instruction *code) {
    struct amno_native *native = machine->program->native;
    amno_site *counter = counter_of(code);
    const uint32_t hot_after = atomic_load_explicit(&native->hot_after, memory_order_relaxed);
    const uint32_t heat = atomic_load_explicit(&counter->heat, memory_order_relaxed) + native->stride;
    machine->uncounted_arrivals = native->stride - 1;
    atomic_store_explicit(&counter->heat, heat < hot_after ? heat : hot_after / 2 + 1, memory_order_relaxed);
    if (heat < hot_after || atomic_flag_test_and_set(&native->is_compiling)) return NULL;
    compile(machine, counter->owner, code);
    if (!machine->program->options.hot_after && hot_after < HOTTEST) native->hot_after = hot_after + HOTTER_BY;
    atomic_flag_clear(&native->is_compiling);
    return atomic_load_explicit(&code->native, memory_order_acquire);
}

static const amno_instruction *run(amno_machine *machine, const amno_instruction *code) {
    const struct amno_native *native = machine->program->native;
    // Native code looks for woken elements only after it has woken some itself, and has fewer safe points.
    while (!machine->woken.count && !machine->descent.misses && !machine->observer.is_stepping) {
        const void *start = atomic_load_explicit(&code->native, memory_order_acquire);
        if (!start && !(start = warm(machine, code))) break;
        const uintptr_t next = native->enter(machine, start);
        code = amno_address(next & ~(uintptr_t)AMNO_MISSED, 0);
        if (!(next & AMNO_MISSED) || __atomic_load_n(&code->handler, __ATOMIC_ACQUIRE) != native->handler) break;
    }
    return code;
}

static const amno_back_end native_back_end = {thread, run};

void amno_choose_back_end(amno_program *program) {
    const amno_options *options = &program->options;
    struct amno_native *native = program->native = netfmt_allocate(1, sizeof *native);
    native->handler = amno_native_handler();
    native->hot_after = options->hot_after ? options->hot_after : HOT_AFTER;
    native->stride =
        options->hot_after || program->grammar->relations.count <= MOST_RELATIONS_COUNTED_EXACTLY ? 1 : STRIDE;
    atomic_flag_clear(&native->is_compiling);
    const amno_native_status status = options->interpret || options->trace         ? AMNO_NATIVE_OFF
                                      : native->handler && amno_target_runs_here() ? AMNO_NATIVE_ON
                                                                                   : AMNO_NATIVE_UNSUPPORTED;
    atomic_init(&native->status, status);
    program->back_end = status == AMNO_NATIVE_ON ? &native_back_end : &amno_interpreter;
}

amno_native_status amno_native_status_of(const amno_program *program) {
    return atomic_load(&program->native->status);
}

void amno_free_native(amno_program *program) {
    amno_free_code_space(&program->native->space);
    free(program->native);
}
