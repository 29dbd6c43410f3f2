#include "engine/commands/show_output.h"

#include "engine/base/print.h"
#include "engine/base/shell.h"
#include "netfmt/answer/answer_drawing.h"
#include "netfmt/answer/answer_module.h"

#include <stdlib.h>

// Graphviz's time grows faster than the graph, and nobody could read a larger picture.
enum { FULL_BUFFER = 1 << 16, MOST_SVG_NODES = 5000 };

struct engine_show_output {
    engine_format format;
    engine_recoder *recoder;
    netfmt_module *module;
    netfmt_drawing *drawing;
    netfmt_buffer text;
    netfmt_buffer *error;
    bool failed;
};

engine_show_output *engine_show_output_new(engine_format format, netfmt_signature signature, engine_recoder *recoder,
                                           netfmt_buffer *error) {
    engine_show_output *output = netfmt_allocate(1, sizeof *output);
    *output = (engine_show_output){.format = format, .recoder = recoder, .error = error};
    if (format == ENGINE_MODULE) output->module = netfmt_module_begin(signature, &output->text);
    if (format == ENGINE_DOT || format == ENGINE_SVG)
        output->drawing =
            netfmt_drawing_begin(signature, format == ENGINE_SVG ? MOST_SVG_NODES : UINT64_MAX, &output->text);
    return output;
}

static bool write_text(engine_show_output *output) {
    netfmt_bytes bytes;
    if (!engine_recode(output->recoder, netfmt_bytes_of(&output->text), &bytes, output->error)) return false;
    output->text.count = 0;
    return engine_print(bytes, output->error);
}

static bool add(engine_show_output *output, netfmt_bytes answer, netfmt_bytes line) {
    const netfmt_bytes bare = {line.data, line.length - 1};
    if (output->module) return netfmt_module_add(output->module, answer, bare, &output->text, output->error);
    if (!output->drawing) {
        netfmt_put(&output->text, line.data, line.length);
        return true;
    }
    if (netfmt_drawing_add(output->drawing, answer, bare, &output->text)) return true;
    netfmt_put_format(output->error, "a picture may have %d nodes: draw fewer answers with -n, or use --format dot",
                      MOST_SVG_NODES);
    return false;
}

bool engine_show_output_add(engine_show_output *output, netfmt_bytes answer, netfmt_bytes line) {
    output->failed = output->failed || !add(output, answer, line) ||
                     (output->text.count >= FULL_BUFFER && output->format != ENGINE_SVG && !write_text(output));
    return !output->failed;
}

bool engine_write_picture(netfmt_bytes graph, netfmt_buffer *error) {
    static const char *const command[] = {"dot", "-Tsvg", NULL};
    if (engine_run_with_input(command, graph, error)) return true;
    netfmt_put_text(error, " (--format svg needs Graphviz; --format dot does not)");
    return false;
}

bool engine_show_output_close(engine_show_output *output) {
    if (output->module) netfmt_module_end(output->module, &output->text);
    if (output->drawing) netfmt_drawing_end(output->drawing, &output->text);
    const bool done = !output->failed && (output->format == ENGINE_SVG
                                              ? engine_write_picture(netfmt_bytes_of(&output->text), output->error)
                                              : write_text(output));
    free(output->text.items);
    free(output);
    return done;
}
