#include "engine/commands/show.h"

#include "engine/base/console.h"
#include "engine/base/print.h"
#include "engine/base/resources.h"
#include "engine/base/shell.h"
#include "engine/commands/show_output.h"
#include "engine/job/load.h"
#include "engine/output/sorter.h"
#include "netfmt/dump/dump.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    const engine_options *options;
    const char *name;
    netfmt_dump_reader *reader;
    netfmt_dump_header header;
    netfmt_dump_status status; // NETFMT_DUMP_OK if reading stopped before the end
    uint64_t answers_read;
    netfmt_printer *printer;
    netfmt_buffer line;
    netfmt_buffer dump_problem, output_problem;
} showing;

static bool next_answer(showing *show, uint64_t limit, netfmt_bytes *answer) {
    if (limit && show->answers_read == limit) return false;
    show->status = netfmt_dump_read_answer(show->reader, answer, &show->dump_problem);
    show->answers_read += show->status == NETFMT_DUMP_OK;
    return show->status == NETFMT_DUMP_OK;
}

static bool next_line(showing *show, uint64_t limit, netfmt_bytes *answer) {
    if (!next_answer(show, limit, answer)) return false;
    show->line.count = 0;
    if (netfmt_put_answer(show->printer, *answer, &show->line)) return true;
    netfmt_put_format(&show->dump_problem, "%s is damaged: answer %" PRIu64 " is malformed", show->name,
                      show->answers_read);
    show->status = NETFMT_DUMP_DAMAGED;
    return false;
}

static void show_in_order(showing *show, engine_show_output *output) {
    netfmt_bytes answer;
    while (next_line(show, show->options->limit, &answer) &&
           engine_show_output_add(output, answer, netfmt_bytes_of(&show->line))) {
    }
}

static void fill_sorter(showing *show, engine_sorter *sorter) {
    const netfmt_places *places = &show->options->order_by;
    netfmt_orderer *orderer = places->count ? netfmt_orderer_new(show->header.signature, places) : NULL;
    const bool needs_answers = orderer || show->options->format > ENGINE_TEXT;
    netfmt_buffer batch = {0};
    for (netfmt_bytes answer; next_line(show, 0, &answer); batch.count = 0) {
        const netfmt_bytes key =
            orderer ? netfmt_key_of_answer(orderer, answer) : engine_key_of_line(netfmt_bytes_of(&show->line));
        engine_put_ranked(&batch, (engine_ranked){key, needs_answers ? answer : (netfmt_bytes){0}});
        if (engine_sorter_add(sorter, netfmt_bytes_of(&batch))) continue;
        engine_put_lack_of_room(sorter, &show->output_problem);
        break;
    }
    free(batch.items);
    netfmt_orderer_free(orderer);
}

static void show_sorted(showing *show, engine_show_output *output) {
    const engine_options *options = show->options;
    const uint64_t limit = options->memory_limit ? options->memory_limit : engine_default_memory(1);
    amno_budget budget = {(int64_t)limit};
    engine_sorter sorter = engine_sorter_for(&(engine_settings){.first = options->limit, .all = true}, limit, &budget);
    fill_sorter(show, &sorter);
    engine_merge *merge = engine_sorter_merge(&sorter);
    for (engine_ranked item; show->output_problem.count == 0 && engine_merge_next(merge, &item);) {
        show->line.count = 0;
        if (options->order_by.count) {
            netfmt_put_answer(show->printer, item.value, &show->line);
        } else {
            netfmt_put(&show->line, item.key.data, item.key.length);
            NETFMT_PUSH(show->line, '\n');
        }
        if (!engine_show_output_add(output, item.value, netfmt_bytes_of(&show->line))) break;
    }
    const int error = engine_merge_close(merge);
    if (error) netfmt_put_format(&show->output_problem, "cannot read the sorted answers back: %s", strerror(error));
    engine_sorter_free(&sorter);
}

static void put_start(const netfmt_dump_header *header, netfmt_buffer *out) {
    netfmt_put_text(out, "program: ");
    engine_put_shell_word(out, header->program);
    netfmt_put_text(out, "\ncommand: amno");
    for (size_t i = 0; i < header->argument_count; i++) {
        NETFMT_PUSH(*out, ' ');
        engine_put_shell_word(out, header->arguments[i]);
    }
    netfmt_put_text(out, "\nrelease: ");
    engine_put_shell_word(out, header->release);
    const time_t started = (time_t)header->started;
    struct tm fields;
    char date[sizeof "2000-01-01T00:00:00Z"];
    const bool has_date = gmtime_r(&started, &fields) && strftime(date, sizeof date, "%FT%TZ", &fields);
    netfmt_put_format(out, "\nrun: %016" PRIx64 "\nstarted: %s\narity: (%" PRIu32 ":%" PRIu32 ")\n", header->run_id,
                      has_date ? date : "unknown", header->signature.inputs, header->signature.outputs);
}

static void put_end(const showing *show, netfmt_buffer *out) {
    netfmt_put_format(out, "answers: %" PRIu64 "\n", show->answers_read);
    if (show->status != NETFMT_DUMP_CLOSED) {
        netfmt_put_format(out, "status: %s\n", show->status == NETFMT_DUMP_CUT ? "incomplete" : "damaged");
        return;
    }
    const netfmt_dump_ending ending = netfmt_dump_ending_of(show->reader);
    netfmt_put_format(out, "status: %s\nsubstitutions: %" PRIu64 "\nseconds: %.3f\n",
                      netfmt_outcome_names[ending.outcome], ending.substitutions, (double)ending.milliseconds / 1000);
}

static void show_summary(showing *show, engine_show_output *output) {
    for (netfmt_bytes answer; next_answer(show, show->options->limit, &answer);) {
    }
    if (show->options->info) {
        put_start(&show->header, &show->line);
        put_end(show, &show->line);
    } else if (show->status <= NETFMT_DUMP_CUT) {
        netfmt_put_format(&show->line, "%" PRIu64 "\n", show->answers_read);
    }
    if (show->line.count) (void)engine_show_output_add(output, (netfmt_bytes){0}, netfmt_bytes_of(&show->line));
}

static void show_contents(showing *show, engine_recoder *recoder) {
    const engine_options *options = show->options;
    const bool summary = options->info || options->count;
    engine_show_output *output = engine_show_output_new(summary ? ENGINE_FLG : (engine_format)options->format,
                                                        show->header.signature, recoder, &show->output_problem);
    show->printer = netfmt_printer_new(show->header.signature, engine_line_format((engine_format)options->format));
    if (options->header && !summary) {
        netfmt_name_places(show->printer, show->header.names);
        netfmt_put_header(show->printer, &show->line);
        if (show->line.count) (void)engine_show_output_add(output, (netfmt_bytes){0}, netfmt_bytes_of(&show->line));
    }
    if (summary)
        show_summary(show, output);
    else if (options->sort || options->order_by.count)
        show_sorted(show, output);
    else
        show_in_order(show, output);
    (void)engine_show_output_close(output);
    netfmt_printer_free(show->printer);
}

// A whole file from a run that was stopped lacks answers just as a cut one does.
static engine_status conclude(showing *show) {
    const netfmt_outcome outcome = netfmt_dump_ending_of(show->reader).outcome;
    if (show->status == NETFMT_DUMP_CLOSED && outcome != NETFMT_OUTCOME_FINISHED && outcome != NETFMT_OUTCOME_LIMIT)
        netfmt_put_format(&show->dump_problem, "%s is incomplete: its run ended with status '%s'", show->name,
                          netfmt_outcome_names[outcome]);
    const bool broken = show->status > NETFMT_DUMP_CUT;
    engine_say(broken ? "error" : "warning", &show->dump_problem);
    engine_say("error", &show->output_problem);
    if (broken || show->output_problem.count) return ENGINE_FAILURE;
    return show->dump_problem.count ? ENGINE_INCOMPLETE : ENGINE_SUCCESS;
}

static engine_status show_file(const engine_options *options, engine_recoder *recoder) {
    const bool piped = strcmp(options->file, "-") == 0;
    showing show = {.options = options, .name = piped ? "standard input" : options->file};
    FILE *file = piped ? stdin : fopen(options->file, "rbe");
    if (!file) return engine_fail(ENGINE_FAILURE, "cannot read %s: %s", show.name, strerror(errno));
    show.reader = netfmt_dump_reader_new(file, show.name);
    show.status = netfmt_dump_read_header(show.reader, &show.header, &show.dump_problem);
    engine_status status =
        show.status == NETFMT_DUMP_OK ? engine_check_order(options, show.header.signature) : ENGINE_SUCCESS;
    if (show.status == NETFMT_DUMP_OK && status == ENGINE_SUCCESS) show_contents(&show, recoder);
    if (status == ENGINE_SUCCESS) status = conclude(&show);
    netfmt_dump_reader_free(show.reader);
    free(show.line.items);
    free(show.dump_problem.items);
    free(show.output_problem.items);
    if (!piped) fclose(file);
    return status;
}

static const char *conflict_in(const engine_options *options) {
    if (options->info &&
        (options->count || options->limit || options->sort || options->order_by.count || options->format != ENGINE_FLG))
        return "--info does not go with --count, --limit, --sort, --order-by or --format";
    if ((options->format == ENGINE_DOT || options->format == ENGINE_SVG) && (options->encoding || options->crlf))
        return "--encoding and --crlf do not go with the formats dot and svg";
    return NULL;
}

engine_status engine_show(const engine_options *options) {
    const char *conflict = conflict_in(options);
    if (conflict) return engine_fail(ENGINE_USAGE, "%s", conflict);
    engine_recoder *recoder = engine_recoder_new(options->encoding, options->crlf, (engine_format)options->format);
    if (!recoder) return engine_fail(ENGINE_USAGE, "unknown encoding '%s'; 'iconv -l' lists them", options->encoding);
    const engine_status status = show_file(options, recoder);
    engine_recoder_free(recoder);
    return status;
}
