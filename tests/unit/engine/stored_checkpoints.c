// The stored checkpoints of format 1 hold every record and kind of element that format has. tests/cli/stored.sh resumes
// them. The numbers here are the format's own, so renumbering the packer's cannot go unseen.
#include "amno/codec/frame_template.h"
#include "amno/search/visited_set.h"
#include "amno/share/fork.h"
#include "amno/share/pack.h"
#include "engine/job/checkpoint.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { QUERY, GROUP, BIND, NET, FORK, FORK_MESSAGE, FRAME_TEMPLATE, FRAME, YIELD, RECORDS };
enum { VISITED = 5, KINDS };

typedef struct {
    uint32_t records, kinds, fork_message_states; // a bit for each
} findings;

typedef struct {
    amno_machine *machine;
    netfmt_reader reader;
    amno_numbers received; // by each group
    NETFMT_VECTOR(const amno_instruction *) templates;
} scan;

static void skip_values(scan *bundle, uint64_t count) {
    while (count--) amno_skip_value(bundle->machine->program, &bundle->reader);
}

static void skip_element(scan *bundle, findings *found) {
    const uint8_t kind = *bundle->reader.at;
    const amno_program *program = bundle->machine->program;
    const amno_element_head head = amno_get_element_head(program, &bundle->reader);
    found->kinds |= 1U << kind;
    if (kind == VISITED) amno_get_visited_set(bundle->machine, &bundle->reader, NULL, NULL);
    skip_values(bundle, program->relations[head.operation].count - (kind == VISITED));
}

static void scan_bundle(amno_machine *machine, netfmt_bytes bytes, findings *found) {
    scan bundle = {.machine = machine, .reader = netfmt_reader_of(bytes)};
    netfmt_reader *reader = &bundle.reader;
    amno_read_summary(reader);
    while (netfmt_remaining(reader)) {
        const uint64_t record = netfmt_get_below(reader, RECORDS);
        found->records |= 1U << record;
        const uint64_t number = record == QUERY || record == FRAME_TEMPLATE ? 0 : netfmt_get_unsigned(reader);
        uint32_t received = 0;
        if (record == QUERY) {
            skip_values(&bundle, machine->program->relations[amno_query_operation(machine->program)].count);
        } else if (record == GROUP) {
            for (uint64_t count = netfmt_get_unsigned(reader); count; count--) skip_element(&bundle, found);
        } else if (record == BIND || record == FORK) {
            skip_values(&bundle, record == BIND ? 1 : number);
        } else if (record == FORK_MESSAGE) {
            const amno_fork_message fork_message = amno_read_fork_message(netfmt_get_bytes(reader));
            found->fork_message_states |= 1U << fork_message.state;
            if (fork_message.bundle.length) scan_bundle(machine, fork_message.bundle, found);
        } else if (record == FRAME_TEMPLATE) {
            NETFMT_PUSH(bundle.templates, amno_template_code(machine, netfmt_get_bytes(reader)));
        } else if (record == FRAME) {
            const uint64_t frame_template = netfmt_get_unsigned(reader);
            if (frame_template >= bundle.templates.count) break;
            skip_values(&bundle, bundle.templates.items[frame_template]->count);
            received = bundle.templates.items[frame_template]->site->map->received_count;
        } else if (record == YIELD) {
            if (number - 1 >= bundle.received.count) break;
            skip_values(&bundle, bundle.received.items[number - 1]);
        }
        if (record == QUERY || record == GROUP || record == FORK || record == FRAME || record == YIELD)
            NETFMT_PUSH(bundle.received, received);
    }
    assert_true(!reader->failed && netfmt_remaining(reader) == 0);
    free(bundle.received.items);
    free((void *)bundle.templates.items);
}

static void scan_checkpoint(const char *path, findings *found) {
    engine_job job = {0};
    netfmt_buffer error = {0};
    assert_true(engine_checkpoint_read(path, &job, &error));
    amno_program *program = amno_program_new(job.grammar, &(amno_options){0});
    amno_machine *machine = amno_machine_new(program, NULL);
    for (netfmt_reader reader = netfmt_reader_of(netfmt_bytes_of(&job.bundles)); netfmt_remaining(&reader);)
        scan_bundle(machine, netfmt_get_bytes(&reader), found);
    amno_machine_free(machine);
    amno_program_free(program);
    engine_job_free(&job);
}

static void they_hold_all_of_format_1(void **state) {
    (void)state;
    glob_t paths;
    findings found = {0};
    assert_int_equal(glob("tests/fixtures/format1/*.checkpoint", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) scan_checkpoint(paths.gl_pathv[i], &found);
    globfree(&paths);
    assert_int_equal(found.records, (1U << RECORDS) - 1);
    assert_int_equal(found.kinds, (1U << KINDS) - 1);
    const uint32_t with_work = 1U << AMNO_UNFINISHED | 1U << AMNO_FINISHED;
    assert_int_equal(found.fork_message_states & with_work, with_work);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(they_hold_all_of_format_1)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
