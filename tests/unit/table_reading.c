// Tables as people and their programs save them.
#include "netfmt/table.h"
#include "netfmt/text.h"
#include "tests/unit/flogol_loading.h"

#include <inttypes.h>

static const netfmt_column NAMED[] = {{.name = {(const uint8_t *)"from", 4}}, {.name = {(const uint8_t *)"км", 4}}};
static const netfmt_column NUMBERED[] = {{.number = 1}, {.number = 2}};

typedef struct {
    const netfmt_column *columns;
    uint32_t column_count;
    const char *file;
    const char *cells;   // each followed by a blank; NULL if the file is refused
    const char *message; // a part of the diagnostics; NULL if there are none
} example;

#define CLEAN "\"a\" 1 \"b\" 2 "

static const example examples[] = {
    {NAMED, 2, "from,км\na,1\nb,2\n", CLEAN, NULL},
    {NAMED, 2,
     "\xEF\xBB\xBF"
     "КМ;x;From\r\n1;;a\r\n;;\r\n\r\n2;\"; \"\"\";b",
     CLEAN, NULL},
    {NAMED, 2, "from\tкм\ra\t+1\r\t\rb\t2\t\r", CLEAN, NULL},
    {NAMED, 2, "sep=;\n\"A\" 5\" title, from\n\n\"from\";\"км\"\n \" a \" ;\"1\"\nb\xC2\xA0; 2 \n", CLEAN, NULL},
    {NAMED, 2, "\"two\nlines\",from,км\n,a,1\n\"\n\",b,2\n", CLEAN, NULL},
    {NAMED, 2, "from,км\n\"a\r\nb\",-0\n5\" nail,-99999999999999999999\n#c,3\n",
     "\"a\\nb\" 0 \"5\\\" nail\" -99999999999999999999 \"#c\" 3 ", NULL},
    {NAMED, 2, "from,км\ne\xCC\x81,007\n,-\n", "\"é\" \"007\" \"\" \"-\" ", NULL},
    {NAMED, 2, "from,км\n", "", NULL},
    {NAMED, 1, "from\nSmith, J; K\n", "\"Smith, J; K\" ", NULL},
    {NAMED, 2, "from,км\na,x\n\nb,1\nc,2\n", "\"a\" \"x\" \"b\" 1 \"c\" 2 ",
     "t:2:1: warning: the column 'км' holds a string"},
    {NAMED, 2, "from,км\na,1\n\"\nb\",1\nc,\n", "\"a\" 1 \"b\" 1 \"c\" \"\" ", "t:5:1: warning"},
    {NAMED, 2, "from;км\na;5.0\nb;-1,5E+03\n", "\"a\" \"5.0\" \"b\" \"-1,5E+03\" ",
     "t:2:1: warning: the column 'км' holds numbers"},
    {NAMED, 2, "from,км\n1.2.3,1e\n", "\"1.2.3\" \"1e\" ", NULL},
    {NAMED, 2, "from,км\na,1,280\n", "\"a\" 1 ", "t:2:1: warning: this row has 3 cells"},
    {NAMED, 2, "x,from,км\n,a,1\n,ИТОГО:,1\r\n,,\n", "\"a\" 1 \"ИТОГО:\" 1 ",
     "t:3:1: warning: the last row looks like"},
    {NAMED, 2, "from,км\nTotal,1\nShell,2\n", "\"Total\" 1 \"Shell\" 2 ", NULL},
    {NAMED, 2, "from,км\na,1\nb\n", NULL, "t:3:1: error: this row has 1 cell"},
    {NAMED, 2, "from,км\na,1\n\"b,2\nc,3\n", NULL, "t:3:1: error: a quote that opens in this row is left open"},
    {NAMED, 2, "from,км\n\"a,1\n\"b\",2\n", NULL, "t:2:1: error: a quote that opens"},
    {NAMED, 2, "from,км\n\"a\"b,1\n", NULL, "t:2:4: error: text follows a closing quote"},
    {NAMED, 2, "from,км,FROM\n", NULL, "t:1:1: error: the header has the column 'from' twice"},
    {NAMED, 2, "title\nfrom,km\n", NULL, "t:2:1: error: this row looks like the header, but has no column 'км'"},
    {NAMED, 2, "\"title\nfrom,км\n", NULL, "t:1:1: error: a quote that opens"},
    {NAMED, 2, "", NULL, "t: error: no row is a header"},
    {NAMED, 2, "from,км\n\xE6,1\n", NULL, "t:2:1: error: this line is not UTF-8 text"},

    {NUMBERED, 2, "# a;\t\"b\n\n,\na,1\n # c\nb,2,extra", CLEAN, NULL},
    {NUMBERED, 2, "a;1\n\xEF\xBB\xBF\"b\";2\n", CLEAN, NULL},
    {NUMBERED, 2, "  a \xC2\xA0 1\n\"b\"\t2  \n", CLEAN, NULL},
    {NUMBERED, 2, "a,b;c\t1\n\t2\n", "\"a,b;c\" 1 \"\" 2 ", NULL},
    {NUMBERED, 2, "\"a;\tb\",1\n", "\"a;\\tb\" 1 ", NULL},
    {NUMBERED, 2, "\"a\n#;\",1\n", "\"a\\n#;\" 1 ", NULL},
    {NUMBERED, 2, "\"New  York, NY\" 1\n\"\" 2\n", "\"New  York, NY\" 1 \"\" 2 ", NULL},
    {NUMBERED, 1, "New York\nRome, Italy\n", "\"New York\" \"Rome, Italy\" ", NULL},
    {NUMBERED, 2, "sep=,\r\na;b,1\r\n", "\"a;b\" 1 ", NULL},
    {NUMBERED, 2, "", "", NULL},
    {NUMBERED, 2, "1 2\n3\n", NULL, "t:2:1: error: this row has 1 cell, too few for the column 2"},
};

static char *text_of_cells(const netfmt_pool *pool, const netfmt_cells *cells) {
    netfmt_buffer text = {0};
    for (size_t i = 0; i < cells->count; i++) {
        if (netfmt_literal_is_small(cells->items[i]))
            netfmt_put_format(&text, "%" PRId64, cells->items[i] / 2);
        else
            netfmt_put_constant(&text, netfmt_pool_constant(pool, cells->items[i]));
        netfmt_put_text(&text, " ");
    }
    return as_string(&text);
}

static void check_example(const example *given) {
    netfmt_buffer file = {0}, diagnostics = {0};
    netfmt_pool pool = {0};
    netfmt_cells cells = {0};
    netfmt_put_text(&file, given->file);
    const bool sound = netfmt_decode_text(&file, NULL, "t", &diagnostics) &&
                       netfmt_read_table(&(netfmt_source){"t", netfmt_bytes_of(&file)}, given->columns,
                                         given->column_count, &pool, &cells, &diagnostics);
    char *read = text_of_cells(&pool, &cells), *messages = as_string(&diagnostics);
    if (given->message)
        expect_mention(messages, given->message);
    else
        assert_string_equal(messages, "");
    assert_int_equal(sound, given->cells != NULL);
    if (given->cells) assert_string_equal(read, given->cells);
    free(read);
    free(messages);
    free(file.items);
    free(cells.items);
    netfmt_pool_free(&pool);
}

static void each_file_gives_its_cells_or_its_message(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(examples); i++) check_example(&examples[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_file_gives_its_cells_or_its_message)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
