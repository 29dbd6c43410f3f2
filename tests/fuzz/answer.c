// Any bytes as an answer: every format accepts the same ones, and all that is written is UTF-8.
#include "engine/commands/show_recode.h"
#include "netfmt/answer/answer_drawing.h"
#include "netfmt/answer/answer_module.h"
#include "netfmt/text.h"
#include "tests/fuzz/target.h"
#include "tests/unit/netfmt/answer_words.h"

#include <assert.h>

static void require(bool condition) {
    assert(condition);
}

static void require_utf8(const netfmt_buffer *text) {
    require(netfmt_utf8_prefix(netfmt_bytes_of(text)) == text->count);
}

static void write_documents(netfmt_signature signature, netfmt_bytes answer, netfmt_bytes line) {
    netfmt_buffer out = {0}, error = {0};
    netfmt_module *module = netfmt_module_begin(signature, &out);
    require(netfmt_module_add(module, answer, line, &out, &error));
    netfmt_module_end(module, &out);
    netfmt_drawing *drawing = netfmt_drawing_begin(signature, UINT64_MAX, &out);
    require(netfmt_drawing_add(drawing, answer, line, &out));
    netfmt_drawing_end(drawing, &out);
    require_utf8(&out);
    free(out.items);
}

// This encoding has the letters of every constructor, so only CSV can lack a way to write an answer.
static void recode(engine_format format, netfmt_bytes line) {
    static engine_recoder *recoders[ENGINE_CSV + 1];
    if (!recoders[format]) recoders[format] = engine_recoder_new("cp1251", true, format);
    netfmt_buffer error = {0};
    netfmt_bytes result;
    require(engine_recode(recoders[format], line, &result, &error) || format == ENGINE_CSV);
    free(error.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    const netfmt_signature signature = test_signature(data[0] & 3, data[0] >> 2 & 3);
    const netfmt_bytes answer = {data + 1, size - 1};
    size_t accepted = 0;
    for (netfmt_answer_format format = NETFMT_FORMAT_FLG; format <= NETFMT_FORMAT_CSV; format++) {
        netfmt_printer *printer = netfmt_printer_new(signature, format);
        netfmt_buffer line = {0};
        if (netfmt_put_answer(printer, answer, &line)) {
            accepted++;
            require_utf8(&line);
            require(format == NETFMT_FORMAT_CSV || !memchr(line.items, '\n', line.count - 1));
            if (format == NETFMT_FORMAT_FLG)
                write_documents(signature, answer, (netfmt_bytes){line.items, line.count - 1});
            recode((engine_format)format, netfmt_bytes_of(&line));
        }
        free(line.items);
        netfmt_printer_free(printer);
    }
    require(accepted == 0 || accepted == NETFMT_FORMAT_CSV + 1);
    return 0;
}
