#include "netfmt/dump/dump_block.h"
#include "tests/unit/netfmt/answer_words.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

enum { RUN_ID = 0x1234567, SMALL_DUMP = 7, SMALL_DUMP_BLOCK = 3 };

static char path[] = "/tmp/amno-dump-XXXXXX";
static netfmt_buffer error;
static const netfmt_dump_ending finished = {NETFMT_OUTCOME_FINISHED, 1000, 20};

static void expect_error(const char *part) {
    NETFMT_PUSH(error, 0);
    if (!strstr((const char *)error.items, part)) fail_msg("no \"%s\" in \"%s\"", part, error.items);
    error.count = 0;
}

static netfmt_dump_writer *create(const char *where, bool overwrite) {
    static const char *const arguments[] = {"p.flg", "", "-o"};
    const netfmt_dump_header header = {RUN_ID, 5, "1.2", "p.flg", arguments, 3, test_signature(0, 1), NULL};
    return netfmt_dump_create(where, &header, overwrite, &error);
}

// The answers of these dumps are 0, 1, 2 and so on.
static void add_range(netfmt_dump_writer *writer, uint64_t from, uint64_t to) {
    netfmt_buffer answer = {0};
    for (uint64_t i = from; i < to; i++) {
        answer.count = 0;
        netfmt_put_token(&answer, NETFMT_TOKEN_SMALL, 2 * i);
        assert_true(netfmt_dump_add(writer, netfmt_bytes_of(&answer), &error));
    }
    free(answer.items);
}

static void count_in_order(void *count, netfmt_bytes answer) {
    netfmt_reader reader = netfmt_reader_of(answer);
    assert_int_equal(netfmt_get_unsigned(&reader) >> (NETFMT_TOKEN_BITS + 1), (*(uint64_t *)count)++);
    assert_int_equal(netfmt_remaining(&reader), 0);
}

static netfmt_buffer contents(void) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    netfmt_buffer bytes = {0};
    for (int byte = 0; (byte = getc(file)) != EOF;) NETFMT_PUSH(bytes, (uint8_t)byte);
    fclose(file);
    return bytes;
}

static void replace_contents(const uint8_t *data, size_t length) {
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(data, 1, length, file), length);
    fclose(file);
}

static netfmt_dump_status read_all(uint8_t *data, size_t length, uint64_t *count) {
    FILE *file = fmemopen(data, length, "rb");
    netfmt_dump_reader *reader = netfmt_dump_reader_new(file, "d");
    netfmt_dump_header header;
    netfmt_bytes answer;
    *count = 0;
    netfmt_dump_status status = netfmt_dump_read_header(reader, &header, &error);
    while (status == NETFMT_DUMP_OK && (status = netfmt_dump_read_answer(reader, &answer, &error)) == NETFMT_DUMP_OK)
        count_in_order(count, answer);
    if (status == NETFMT_DUMP_CLOSED) {
        assert_int_equal(header.argument_count, 3);
        assert_string_equal(header.arguments[2], "-o");
        assert_string_equal(header.signature.constructors[5].name, "Узел");
        assert_int_equal(netfmt_dump_ending_of(reader).substitutions, finished.substitutions);
    }
    netfmt_dump_reader_free(reader);
    fclose(file);
    return status;
}

static void expect_closed_with(uint64_t answers) {
    netfmt_buffer bytes = contents();
    uint64_t count = 0;
    assert_int_equal(read_all(bytes.items, bytes.count, &count), NETFMT_DUMP_CLOSED);
    assert_int_equal(count, answers);
    free(bytes.items);
}

// Two blocks of answers, with `mark` between them. Each answer takes two bytes.
static netfmt_buffer small_dump(netfmt_dump_mark *mark) {
    netfmt_dump_writer *writer = create(path, true);
    add_range(writer, 0, SMALL_DUMP_BLOCK);
    assert_true(netfmt_dump_sync(writer, mark, &error));
    add_range(writer, SMALL_DUMP_BLOCK, SMALL_DUMP);
    assert_true(netfmt_dump_close(writer, &finished, &error));
    return contents();
}

static uint64_t whole_answers(size_t length, uint64_t first_at, uint64_t most) {
    const uint64_t count = length > first_at ? (length - first_at) / 2 : 0;
    return count < most ? count : most;
}

static void a_cut_dump_gives_all_its_whole_answers(void **state) {
    (void)state;
    netfmt_dump_mark mark;
    netfmt_buffer bytes = small_dump(&mark);
    const uint64_t first_block = mark.length - NETFMT_BLOCK_CHECKSUM_SIZE - 2 * mark.answers;
    const uint64_t second_block = mark.length + NETFMT_BLOCK_HEAD_SIZE;
    for (size_t length = 0; length < bytes.count; length++) {
        uint64_t count = 0;
        assert_int_equal(read_all(bytes.items, length, &count), NETFMT_DUMP_CUT);
        expect_error("is incomplete");
        assert_int_equal(count, whole_answers(length, first_block, SMALL_DUMP_BLOCK) +
                                    whole_answers(length, second_block, SMALL_DUMP - SMALL_DUMP_BLOCK));
    }
    free(bytes.items);
}

static void every_change_of_a_byte_is_noticed(void **state) {
    (void)state;
    netfmt_dump_mark mark;
    netfmt_buffer bytes = small_dump(&mark);
    uint64_t count = 0;
    for (size_t at = 0; at < bytes.count; at++) {
        for (unsigned change = 1; change <= UINT8_MAX; change++) {
            bytes.items[at] ^= (uint8_t)change;
            const netfmt_dump_status status = read_all(bytes.items, bytes.count, &count);
            if (at < NETFMT_DUMP_MAGIC_SIZE) {
                assert_int_equal(status, NETFMT_DUMP_FOREIGN);
                expect_error("not an amno dump");
            } else if (at == NETFMT_DUMP_MAGIC_SIZE && bytes.items[at] == 1) {
                assert_int_equal(status, NETFMT_DUMP_CLOSED); // format 1 has the same blocks
                assert_int_equal(count, SMALL_DUMP);
            } else if (at < NETFMT_DUMP_PREAMBLE_SIZE && bytes.items[at]) {
                assert_int_equal(status, NETFMT_DUMP_NEWER);
                expect_error("from a newer amno");
            } else {
                assert_int_equal(status, NETFMT_DUMP_DAMAGED);
                expect_error("is damaged");
                assert_true(at < mark.length || count >= mark.answers);
            }
            bytes.items[at] ^= (uint8_t)change;
        }
    }
    NETFMT_PUSH(bytes, 0);
    assert_int_equal(read_all(bytes.items, bytes.count, &count), NETFMT_DUMP_DAMAGED);
    expect_error("is damaged after 7 answers");
    free(bytes.items);
}

static netfmt_dump_writer *reopen(netfmt_dump_mark mark, bool overwrite) {
    return netfmt_dump_verify(path, mark, &error) ? netfmt_dump_reopen(path, mark, overwrite, &error) : NULL;
}

static void reopening_cuts_back_to_the_mark(void **state) {
    (void)state;
    const uint64_t sizes[] = {0, 1, 100000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        netfmt_dump_writer *writer = create(path, true);
        netfmt_dump_mark mark;
        add_range(writer, 0, sizes[i]);
        assert_true(netfmt_dump_sync(writer, &mark, &error));
        add_range(writer, sizes[i], sizes[i] + 50);
        assert_true(netfmt_dump_close(writer, i % 2 ? &finished : NULL, &error));

        writer = reopen(mark, true);
        assert_non_null(writer);
        add_range(writer, sizes[i], sizes[i] + 2);
        assert_true(netfmt_dump_close(writer, &finished, &error));
        expect_closed_with(sizes[i] + 2);
    }
}

static void expect_no_reopening(netfmt_dump_mark mark, const uint8_t *data, size_t length) {
    replace_contents(data, length);
    assert_null(reopen(mark, false));
    netfmt_buffer after = contents();
    assert_int_equal(netfmt_compare_bytes(netfmt_bytes_of(&after), (netfmt_bytes){data, length}), 0);
    free(after.items);
}

static void reopening_leaves_a_wrong_file_alone(void **state) {
    (void)state;
    netfmt_dump_mark mark;
    netfmt_buffer bytes = small_dump(&mark);
    for (size_t at = 0; at < mark.length; at++) {
        expect_no_reopening(mark, bytes.items, at);
        bytes.items[at] ^= 1;
        expect_no_reopening(mark, bytes.items, bytes.count);
        bytes.items[at] ^= 1;
        expect_error(path);
    }
    mark.checksum++;
    expect_no_reopening(mark, bytes.items, bytes.count);
    expect_error("no longer begins with");
    mark.run_id++;
    expect_no_reopening(mark, bytes.items, bytes.count);
    expect_error("another run");
    free(bytes.items);
}

static void expect_reopening(netfmt_dump_mark mark, bool is_latest) {
    netfmt_buffer bytes = contents();
    if (is_latest) {
        netfmt_dump_writer *writer = reopen(mark, false);
        assert_non_null(writer);
        assert_true(netfmt_dump_close(writer, NULL, &error));
    } else {
        expect_no_reopening(mark, bytes.items, bytes.count);
        expect_error("out of date");
    }
    free(bytes.items);
}

static void only_the_latest_save_may_cut_a_dump(void **state) {
    (void)state;
    netfmt_dump_writer *writer = create(path, true);
    netfmt_dump_mark marks[4];
    const uint64_t ends[] = {0, 0, 3, 4, 4}; // the last save finds no new answer
    for (size_t i = 0; i < 4; i++) {
        add_range(writer, ends[i], ends[i + 1]);
        assert_true(netfmt_dump_sync(writer, &marks[i], &error));
        netfmt_dump_note_save(writer);
    }
    // Killed between the next sync and its checkpoint.
    netfmt_dump_mark unsaved;
    add_range(writer, 4, 9);
    assert_true(netfmt_dump_sync(writer, &unsaved, &error));
    assert_true(netfmt_dump_close(writer, NULL, &error));
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < 4; i++) expect_reopening(marks[i], i >= 2);
    }
}

static void a_closed_dump_is_cut_only_if_its_run_has_work_left(void **state) {
    (void)state;
    for (netfmt_outcome outcome = 0; outcome < NETFMT_OUTCOME_COUNT; outcome++) {
        for (uint64_t unsaved = 0; unsaved < 3; unsaved++) {
            netfmt_dump_writer *writer = create(path, true);
            netfmt_dump_mark mark;
            assert_true(netfmt_dump_sync(writer, &mark, &error));
            add_range(writer, 0, unsaved);
            assert_true(netfmt_dump_close(writer, &(netfmt_dump_ending){.outcome = outcome}, &error));
            const bool is_stop = outcome >= NETFMT_OUTCOME_TIME && outcome <= NETFMT_OUTCOME_SIGNAL;
            mark.precedes_best = unsaved == 2;
            expect_reopening(mark, outcome == NETFMT_OUTCOME_ERROR || (is_stop && unsaved != 1));
        }
    }
}

static void a_file_in_the_way_is_kept(void **state) {
    (void)state;
    netfmt_dump_writer *writer = create(path, true);
    netfmt_dump_mark mark;
    add_range(writer, 0, 4);
    assert_true(netfmt_dump_sync(writer, &mark, &error));
    assert_null(create(path, true));
    expect_error("another run is writing");
    assert_null(reopen(mark, false));
    expect_error("another run is writing");
    assert_true(netfmt_dump_close(writer, &finished, &error));
    assert_null(create(path, false));
    expect_error("--force");
    expect_closed_with(4);
}

static void devices_take_a_dump_or_say_why_not(void **state) {
    (void)state;
    assert_null(create("/dev/full", false));
    expect_error("No space left");
    netfmt_dump_writer *writer = create("/dev/null", false);
    netfmt_dump_mark mark;
    assert_true(netfmt_dump_sync(writer, &mark, &error));
    assert_true(netfmt_dump_close(writer, &finished, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_dump_gives_all_its_whole_answers),
        cmocka_unit_test(every_change_of_a_byte_is_noticed),
        cmocka_unit_test(reopening_cuts_back_to_the_mark),
        cmocka_unit_test(reopening_leaves_a_wrong_file_alone),
        cmocka_unit_test(only_the_latest_save_may_cut_a_dump),
        cmocka_unit_test(a_closed_dump_is_cut_only_if_its_run_has_work_left),
        cmocka_unit_test(a_file_in_the_way_is_kept),
        cmocka_unit_test(devices_take_a_dump_or_say_why_not),
    };
    if (close(mkstemp(path)) != 0) return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    free(error.items);
    return failures;
}
