#include "engine/job/job.h"

#include "netfmt/answer/place_names.h"

#include <stdlib.h>

static void put_places(netfmt_buffer *out, const netfmt_places *places) {
    netfmt_put_unsigned(out, places->count);
    for (uint32_t i = 0; i < places->count; i++) netfmt_put_unsigned(out, places->items[i]);
    netfmt_put_unsigned(out, places->descending);
}

static netfmt_places get_places(netfmt_reader *reader) {
    netfmt_places places = {.count = (uint32_t)netfmt_get_below(reader, NETFMT_MOST_PLACES + 1)};
    for (uint32_t i = 0; i < places.count; i++) places.items[i] = (uint32_t)netfmt_get_below(reader, UINT32_MAX);
    places.descending = (uint32_t)netfmt_get_below(reader, UINT64_C(1) << places.count);
    return places;
}

void engine_put_settings(netfmt_buffer *out, const engine_settings *settings) {
    const uint32_t objective = settings->objectives.items[0];
    const uint64_t numbers[] = {settings->search,
                                settings->select,
                                settings->goal == AMNO_MINIMIZE ? objective : 0,
                                settings->goal == AMNO_MAXIMIZE ? objective : 0,
                                settings->limit,
                                settings->count,
                                settings->all,
                                settings->sort,
                                settings->format,
                                settings->has_dump,
                                settings->has_checkpoint,
                                settings->has_text,
                                settings->header,
                                settings->first,
                                settings->has_spool};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) netfmt_put_unsigned(out, numbers[i]);
    put_places(out, &settings->objectives);
    put_places(out, &settings->order_by);
}

void engine_get_settings(netfmt_reader *reader, uint64_t version, engine_settings *settings) {
    settings->search = (amno_search)netfmt_get_below(reader, AMNO_BEST + 1);
    settings->select = (amno_select)netfmt_get_below(reader, AMNO_FIRST_FAIL + 1);
    const uint32_t least = (uint32_t)netfmt_get_below(reader, UINT32_MAX);
    const uint32_t greatest = (uint32_t)netfmt_get_below(reader, least ? 1 : UINT32_MAX);
    settings->goal = least ? AMNO_MINIMIZE : greatest ? AMNO_MAXIMIZE : AMNO_EVERY_ANSWER;
    settings->limit = netfmt_get_below(reader, (uint64_t)INT64_MAX + 1);
    settings->count = netfmt_get_below(reader, 2);
    settings->all = netfmt_get_below(reader, 2);
    settings->sort = netfmt_get_below(reader, 2);
    settings->format = (netfmt_answer_format)netfmt_get_below(reader, NETFMT_FORMAT_TEXT + 1);
    settings->has_dump = netfmt_get_below(reader, 2);
    settings->has_checkpoint = netfmt_get_below(reader, 2);
    if (version == 1) {
        settings->objectives =
            (netfmt_places){.count = settings->goal != AMNO_EVERY_ANSWER, .items = {least + greatest}};
        settings->all &= !settings->goal; // its search has dropped the ties
        return;
    }
    settings->has_text = netfmt_get_below(reader, 2);
    settings->header = netfmt_get_below(reader, 2);
    settings->first = netfmt_get_unsigned(reader);
    settings->has_spool = netfmt_get_below(reader, settings->has_dump && !settings->has_text ? 2 : 1);
    settings->objectives = get_places(reader);
    settings->order_by = get_places(reader);
    if (settings->objectives.items[0] != least + greatest) netfmt_reader_fail(reader);
}

void engine_put_run_totals(netfmt_buffer *out, const engine_run_totals *run_totals) {
    netfmt_put_unsigned(out, run_totals->answers);
    netfmt_put_unsigned(out, run_totals->substitutions);
    netfmt_put_unsigned(out, run_totals->milliseconds);
    netfmt_put_unsigned(out, run_totals->is_undecided);
    netfmt_put_unsigned(out, run_totals->has_best);
    netfmt_put_bytes(out, netfmt_bytes_of(&run_totals->best));
}

void engine_get_run_totals(netfmt_reader *reader, engine_run_totals *run_totals) {
    run_totals->answers = netfmt_get_unsigned(reader);
    run_totals->substitutions = netfmt_get_unsigned(reader);
    run_totals->milliseconds = netfmt_get_unsigned(reader);
    run_totals->is_undecided = netfmt_get_below(reader, 2);
    run_totals->has_best = netfmt_get_below(reader, 2);
    const netfmt_bytes best = netfmt_get_bytes(reader);
    netfmt_put(&run_totals->best, best.data, best.length);
}

amno_options engine_machine_options(const engine_settings *settings) {
    const netfmt_places *objectives = &settings->objectives;
    amno_options options = {
        .search = settings->search,
        .select = settings->select,
        .goal = settings->goal,
        .goal_output = settings->goal ? objectives->items[0] - 1 : 0,
        .keeps_ties = settings->goal && (settings->all || objectives->count > 1),
        .count_only = settings->all && !settings->goal && !engine_delivers_answers(settings),
        .drops_repeats = !settings->all || settings->goal,
    };
    for (uint32_t i = 1; i < objectives->count; i++)
        options.later_goals[options.later_goal_count++] = objectives->items[i] - 1;
    return options;
}

netfmt_printer *engine_printer_for(const engine_job *job) {
    netfmt_printer *printer = netfmt_printer_new(netfmt_signature_of(job->grammar), job->settings.format);
    if (!job->settings.header) return printer;
    const char **names = netfmt_query_names(job->grammar);
    netfmt_name_places(printer, names);
    free(names);
    return printer;
}

void engine_put_objectives(const engine_job *job, netfmt_bytes answer, netfmt_buffer *out) {
    const netfmt_signature signature = netfmt_signature_of(job->grammar);
    netfmt_printer *printer = netfmt_printer_new(signature, NETFMT_FORMAT_FLG);
    for (uint32_t i = 0; i < job->settings.objectives.count; i++) {
        if (i) NETFMT_PUSH(*out, ',');
        const size_t start = out->count;
        netfmt_reader reader = netfmt_reader_of(answer);
        for (uint32_t place = 0; place < signature.inputs + job->settings.objectives.items[i]; place++) {
            out->count = start;
            netfmt_put_value(printer, &reader, out);
        }
    }
    netfmt_printer_free(printer);
}

engine_settings engine_settings_of(const engine_options *options) {
    engine_format by_ending = ENGINE_FLG;
    const bool has_text = engine_text_format_of(options->dump, &by_ending);
    const bool goes_by_ending = has_text && !engine_option_is_given(options, "format");
    engine_settings settings = {
        .search = (amno_search)options->search,
        .select = (amno_select)options->select,
        .goal = options->minimize.count   ? AMNO_MINIMIZE
                : options->maximize.count ? AMNO_MAXIMIZE
                                          : AMNO_EVERY_ANSWER,
        .objectives = options->minimize.count ? options->minimize : options->maximize,
        .order_by = options->order_by,
        .format = (netfmt_answer_format)(goes_by_ending ? by_ending : options->format),
        .count = options->count,
        .all = options->all,
        .sort = options->sort,
        .header = options->header,
        .has_text = has_text,
    };
    *(engine_is_ordered(&settings) && engine_delivers_answers(&settings) ? &settings.first : &settings.limit) =
        options->limit;
    return settings;
}
