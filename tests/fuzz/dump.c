// Any bytes as a dump. A fuzzer cannot guess checksums, so the bytes are also read as blocks that are given right ones.
#include "netfmt/dump/dump_block.h"
#include "tests/fuzz/target.h"

#include <assert.h>
#include <stdlib.h>

static void read_dump(const netfmt_buffer *bytes) {
    FILE *file = fmemopen(bytes->items, bytes->count, "rb");
    netfmt_dump_reader *reader = netfmt_dump_reader_new(file, "dump");
    netfmt_buffer error = {0}, line = {0};
    netfmt_dump_header header;
    netfmt_dump_status status = netfmt_dump_read_header(reader, &header, &error);
    if (status == NETFMT_DUMP_OK) {
        netfmt_printer *printer = netfmt_printer_new(header.signature, NETFMT_FORMAT_FLG);
        for (netfmt_bytes answer; (status = netfmt_dump_read_answer(reader, &answer, &error)) == NETFMT_DUMP_OK;) {
            line.count = 0;
            (void)netfmt_put_answer(printer, answer, &line);
        }
        netfmt_printer_free(printer);
    }
    assert((status == NETFMT_DUMP_CLOSED) == (error.count == 0));
    netfmt_dump_reader_free(reader);
    fclose(file);
    free(error.items);
    free(line.items);
}

static void put_fixed(netfmt_buffer *out, size_t size, uint64_t number) {
    NETFMT_RESERVE(*out, size);
    netfmt_store_fixed(out->items + out->count, size, number);
    out->count += size;
}

// The input is how many bytes to cut off the end, and then a tag and a payload for each block.
static void frame(netfmt_reader in, netfmt_buffer *out) {
    netfmt_put_text(out, NETFMT_DUMP_MAGIC);
    put_fixed(out, NETFMT_DUMP_VERSION_SIZE, NETFMT_DUMP_VERSION);
    const uint64_t cut = netfmt_get_unsigned(&in);
    for (uint64_t checksum = 0; netfmt_remaining(&in);) {
        const size_t head = out->count;
        put_fixed(out, 1, netfmt_get_unsigned(&in));
        const netfmt_bytes payload = netfmt_get_bytes(&in);
        put_fixed(out, NETFMT_BLOCK_LENGTH_SIZE, payload.length);
        const uint64_t check = netfmt_dump_checksum(out->items + head, NETFMT_BLOCK_CHECK_AT, checksum);
        put_fixed(out, NETFMT_BLOCK_CHECKSUM_SIZE, check);
        netfmt_put(out, payload.data, payload.length);
        checksum = netfmt_dump_checksum(payload.data, payload.length, check);
        put_fixed(out, NETFMT_BLOCK_CHECKSUM_SIZE, checksum);
    }
    if (cut < out->count) out->count -= cut;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    netfmt_buffer bytes = {0};
    netfmt_put(&bytes, data, size);
    read_dump(&bytes);
    bytes.count = 0;
    frame(netfmt_reader_of((netfmt_bytes){data, size}), &bytes);
    read_dump(&bytes);
    free(bytes.items);
    return 0;
}
