// The chain of calls. A frame does not keep the inputs of its call, but what is still to do after it; so that is shown.
#include "amno/memo/cover.h"
#include "amno/memo/runaway.h"
#include "amno/operations/subst.h"
#include "amno/term/trace.h"
#include "netfmt/authors.h"

#include <inttypes.h>

enum { MOST_LINES = 12, MOST_OPEN_CALLS = 4, SHOWN_ALIKE = 2, FRAMES_WALKED = 1 << 22, MOST_WORDS = 1 << 16 };

typedef struct {
    amno_machine *machine;
    netfmt_buffer *out;
    uint32_t *authors;
    amno_hash_map names;
    amno_hash_map seen; // how often each descriptor or position has come
    uint32_t lines;
    uint64_t skipped;
} chain;

static void put_skipped(chain *self, const char *bound) {
    if (self->skipped > 0) netfmt_put_format(self->out, "  … %s%" PRIu64 " more\n", bound, self->skipped);
    self->skipped = 0;
}

static void put_place(const chain *self, uint32_t relation, amno_value position) {
    const amno_program *program = self->machine->program;
    const netfmt_relation *author = &program->grammar->relations.items[self->authors[relation]];
    netfmt_put_format(self->out, "  in %s at ", author->name);
    amno_put_position(program, position ? position : amno_pack_position(author->position), self->out);
}

static void put_next(chain *self, amno_value goals) {
    if (goals != AMNO_NIL && amno_goal_operation(amno_head(goals)) != AMNO_EQUALITY) {
        netfmt_put_text(self->out, ", before ");
        amno_put_goal(self->machine->program, &self->names, amno_head(goals), self->out);
    }
    netfmt_put_text(self->out, "\n");
}

static void put_frame(chain *self, amno_value frame) {
    const amno_program *program = self->machine->program;
    const amno_site *site = amno_frame_code(frame)->site;
    const amno_value goal = amno_first_goal_of(frame);
    if (!site && goal == AMNO_ABSENT) return;
    const amno_value position = site ? site->position : amno_goal_position(goal);
    const bool is_written =
        site && site->operation >= AMNO_FIRST_RELATION && site->operation < program->operation_count;
    const uint32_t relation = is_written ? site->operation - AMNO_FIRST_RELATION : amno_writer_of(program, position);
    if (relation == NETFMT_NONE) return;
    if (++*amno_hash_slot(&self->seen, position | 1) > SHOWN_ALIKE || self->lines == MOST_LINES) {
        self->skipped++;
        return;
    }
    put_skipped(self, "");
    self->lines++;
    put_place(self, relation, position);
    if (!site || site->map->words > MOST_WORDS) {
        put_next(self, site ? AMNO_NIL : amno_frame_slots(frame)[0]);
        return;
    }
    amno_value *const cells = netfmt_allocate(site->map->words, sizeof *cells), *top = cells;
    put_next(self, amno_instantiate_map(self->machine, site->map, amno_frame_slots(frame), 0, &top));
    amno_hash_clear(&self->names);
    free(cells);
}

static void put_open_calls(const chain *self) {
    const amno_evaluation *evaluation = self->machine->searches.evaluation;
    const size_t count = evaluation ? evaluation->generators.count : 0;
    for (size_t shown = 0; shown < count && shown < MOST_OPEN_CALLS; shown++) {
        const amno_open_call *open = &evaluation->calls.items[evaluation->generators.items[count - 1 - shown].call];
        if (amno_cells_for_call(open->table, open->call) > AMNO_SLACK / (4 * MOST_OPEN_CALLS)) continue;
        amno_value *const top = self->machine->top;
        netfmt_put_text(self->out, "  under way: ");
        amno_put_call(self->machine, open->table, open->call, NULL, self->out);
        netfmt_put_text(self->out, "\n");
        self->machine->top = top;
    }
}

uint64_t amno_put_chain(amno_machine *machine, netfmt_buffer *out) {
    amno_value frame = machine->next == AMNO_PROCEED ? machine->frame : machine->choice->frame;
    if (!frame || machine->next == AMNO_STOPPED) return 0;
    chain self = {.machine = machine, out, netfmt_find_authors(machine->program->grammar)};
    const amno_direction *callee = amno_entered_by(frame);
    const netfmt_relation *source = callee ? machine->program->relations[callee->operation].source : NULL;
    if (source && source->parent == NETFMT_NONE && callee->operation < machine->program->operation_count) {
        netfmt_put_text(out, "  ");
        amno_put_entered_call(machine->program, callee, frame, out);
        netfmt_put_text(out, "\n");
        frame = amno_frame_parent(frame);
    }
    for (uint32_t walked = 0; frame && walked < FRAMES_WALKED; walked++, frame = amno_frame_parent(frame))
        put_frame(&self, frame);
    put_skipped(&self, frame ? "over " : "");
    put_open_calls(&self);
    free(self.authors);
    amno_hash_clear(&self.names);
    amno_hash_clear(&self.seen);
    return 1 + (uint64_t)machine->taken;
}
