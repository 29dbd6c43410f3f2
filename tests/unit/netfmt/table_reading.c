// Tables as people and their programs save them.
#include "netfmt/csv/table.h"
#include "netfmt/text.h"
#include "tests/support/flogol_loading.h"

#define NAME(text) .name = {(const uint8_t *)(text), sizeof(text) - 1}
#define NAMED_AS(how) \
    .columns = (const netfmt_column[]){{NAME("from")}, {NAME("км"), .marker = (how)}}, .inputs = 1, .outputs = 1
#define NUMBERED_AS(how) \
    .columns = (const netfmt_column[]){{.number = 1}, {.number = 2, .marker = (how)}}, .inputs = 1, .outputs = 1
#define NAMED NAMED_AS(NETFMT_UNMARKED)
#define NUMBERED NUMBERED_AS(NETFMT_UNMARKED)
#define FROM .columns = (const netfmt_column[]){{NAME("from")}}, .outputs = 1
#define FIRST .columns = (const netfmt_column[]){{.number = 1}}, .outputs = 1
// Each line of the file is one cell.
#define CELLS_AS(how) \
    .columns = (const netfmt_column[]){{.number = 1, .marker = (how)}}, .outputs = 1, .states_separator = true, \
    .states_header = true
#define CELLS CELLS_AS(NETFMT_UNMARKED)
#define SEPARATOR(character) .states_separator = true, .separator = (character)
#define HEADER(count) .states_header = true, .header_rows = (count)

typedef struct {
    netfmt_table_format format;
    const char *file;
    const char *result; // the cells, each followed by a blank, with ' for "; or the start of the error, from its "t:"
} example;

#define CLEAN "'a' 1 'b' 2 "

static const example layouts[] = {
    {{NAMED}, "from,км\na,1\nb,2\n", CLEAN},
    {{NAMED}, "\uFEFFКМ;x;From\r\n1;;a\r\n;;\r\n\r\n2;\"; \"\"\";b", CLEAN},
    {{NAMED}, "from\tкм\ra\t+1\r\t\rb\t2\t\r", CLEAN},
    {{NAMED}, "sep=;\n\"A\" 5\" title, from\n\n\"from\";\"км\"\n \" a \" ;\"1\"\nb\xC2\xA0; 2 \n", CLEAN},
    {{NAMED}, "\"two\nlines\",from,км\n,a,1\n\"\n\",b,2\n", CLEAN},
    {{NAMED}, "```csv\nfrom,км\na,1\nb,2\n```\n", CLEAN},
    {{NAMED},
     "from,км\n\"a\r\nb\",-0\n5\" nail,-99999999999999999999\n#c,3\n",
     "'a\\nb' 0 '5\\' nail' -99999999999999999999 '#c' 3 "},
    {{NAMED}, "from,км\ne\xCC\x81,007\n,-\n", "'é' '007' '' '-' "},
    {{NAMED}, "from,км\n", ""},
    {{NAMED}, "from,км\na,x\n\nb,1\nc,\n", "'a' 'x' 'b' 1 'c' '' "},
    {{NAMED}, "from,км\na,1,\nb,2\n", CLEAN},
    {{NAMED}, "from,км,off\nb,300,5\na,1,280,\n", "t:3:1: error: this row has 4 cells"},
    {{NAMED}, "from,км,off\na,1,280,\nb,2,300,\n", CLEAN},
    {{NAMED}, "from,км\na,1,280\n", "t:2:1: error: this row has 3 cells, but the header on line 1 has 2"},
    {{NAMED}, "from,км,note\na,1,280,\nb,2,\n", "t:2:1: error: this row has 4 cells"},
    {{NAMED}, "from,км\na,1\nb\n", "t:3:1: error: this row has 1 cell"},
    {{NAMED}, "from,км,FROM\n", "t:1:1: error: the header has the column 'from' twice"},
    {{NAMED}, "title\nfrom,km\n", "t:2:1: error: this row looks like the header, but has no column 'км'"},
    {{NAMED}, "", "t: error: no row is a header"},
    {{NAMED}, "from,км\n\xE6,1\n", "t:2:1: error: this line is not UTF-8 text"},
    {{NAMED, SEPARATOR('|')}, "from|км\na|1\nb|2\n", CLEAN},
    {{FROM}, "from\nSmith, J; K\n", "'Smith, J; K' "},
    {{FROM}, "from\n1,5\n2\n", "1.5 2 "},
    {{NUMBERED}, "a;1\n\uFEFF\"b\";2\n", CLEAN},
    {{NUMBERED}, "  a \xC2\xA0 1\n\"b\"\t2  \n", CLEAN},
    {{NUMBERED}, "a,b;c\t1\n\t2\n", "'a,b;c' 1 '' 2 "},
    {{NUMBERED}, "a,\t1\nb,\t2\n", CLEAN},
    {{NUMBERED}, "\"a;\tb\",1\n", "'a;\\tb' 1 "},
    {{NUMBERED}, "\"a\n#;\",1\n", "'a\\n#;' 1 "},
    {{NUMBERED}, "\"New  York, NY\" 1\n\"\" 2\n", "'New  York, NY' 1 '' 2 "},
    {{NUMBERED}, "sep=,\r\na;b,1\r\n", "'a;b' 1 "},
    {{NUMBERED}, "", ""},
    {{NUMBERED}, "1 2\n3\n", "t:2:1: error: this row has 1 cell, too few for the column 2"},
    {{NUMBERED}, "a,1,280\nb,2\n", "t:2:1: error: this row has 2 cells, but the row on line 1 has 3"},
    {{NUMBERED}, "a,x;y\n", "t:1:1: error: the separator is in doubt"},
    {{NUMBERED, SEPARATOR(';')}, "a,x;y\n", "'a,x' 'y' "},
    {{NUMBERED}, "a,x;y\nb,z\n", "'a' 'x;y' 'b' 'z' "},
    {{NUMBERED}, "a;1,5\nb;2,5\n", "'a' 1.5 'b' 2.5 "},
    {{NUMBERED}, "Smith, J;1\nJones, K;2\n", "'Smith, J' 1 'Jones, K' 2 "},
    {{FIRST}, "New York\nRome, Italy\n", "'New York' 'Rome, Italy' "},
    {{FIRST}, "Rome, Italy\nNew York\n", "t:2:1: error: this row has 1 cell"},
};

static const example headings[] = {
    {{NUMBERED}, "Sales,2024\n\nitem,qty\na,1\nb,2\n", "t:3:1: error: this row may be a header"},
    {{NUMBERED}, "rate,50\ntime,volts\n1,7\n2,8\n3,9\n4,9\n", "t:2:1: error: this row may be a header"},
    {{NUMBERED}, "a,1\nb,lost\nc,2\n", "'a' 1 'b' 'lost' 'c' 2 "},
    {{FROM}, "From\n\nto,from\na,1\n", "1 "},
    {{FROM}, "From;\nto;from\na;1\n", "1 "},
    {{FROM}, "Report,From\n\nfrom,to\n1,a\n", "1 "},
    {{FROM}, "# has to, from\nfrom,to\n1,a\n", "1 "},
    {{FROM}, "from,to\na,b\nc,from\n", "'a' 'c' "},
    {{NAMED}, "from,км\na,1\n\uFEFFFROM,КМ\nb,2\n", CLEAN},
    {{NAMED}, "from,км\na,1\nкм,from\n2,b\n", "t:3:1: error: this row repeats the header of line 1 in another order"},
    {{NAMED}, "from,км\nfrom,from\n", "'from' 'from' "},
    {{NAMED}, "from,км\n,m\na,1\nb,2\n", "t:2:1: error: this row has words above columns of numbers"},
    {{NAMED}, "from,км\n,-\na,1\nb,2\n", "t:2:1: error: this row has words above columns of numbers"},
    {{FROM}, "from\n€\n1\n2\n", "t:2:1: error: this row has words above columns of numbers"},
    {{NAMED, HEADER(2)}, "title\nfrom,км\n,m\na,1\nb,2\n", CLEAN},
    {{NAMED, HEADER(1)}, "from,км\n,m\na,1\n", "'' 'm' 'a' 1 "},
    {{NUMBERED}, "Edges\nfrom,to\n1,2\nfrom,to\n3,4\n", "1 2 3 4 "},
    {{NUMBERED}, "Towns of 2024\n\na,1\nb,2\n", CLEAN},
    {{NUMBERED}, "town,km\na,1\nb,2\n", "t:1:1: error: this row may be a header"},
    {{NUMBERED, HEADER(1)}, "town,km\na,1\ntown,km\nb,2\n", CLEAN},
    {{NUMBERED, HEADER(0)}, "town,km\na,1\n", "'town' 'km' 'a' 1 "},
    {{NUMBERED}, "a,n/a\nb,2\n", "'a' 'n/a' 'b' 2 "},
    {{NUMBERED}, "a,far\nb,2\nc,far\nd,3\n", "'a' 'far' 'b' 2 'c' 'far' 'd' 3 "},
    {{NUMBERED}, "Towns,\n,\na,1\nb,2\n", "t:1:1: error: this row may be a title"},
};

static const example comments_and_quotes[] = {
    {{NUMBERED}, "# a;\t\"b\n\n,\na,1\n # c,3\n#note\n#,\"\nb,2", CLEAN},
    {{NUMBERED}, "#ticket,hours\n#101,5\n#102,7\n", "'#101' 5 '#102' 7 "},
    {{NUMBERED}, "1,2\n#3,4\n#N/A,6\n", "1 2 '#N/A' 6 "},
    {{NUMBERED}, "a,1\n#101,soon\nb,2\n", "t:2:1: error: this line starts with #"},
    {{NUMBERED}, "a,b\n#c,d\n", "t:2:1: error: this line starts with #"},
    {{NUMBERED, .comments = NETFMT_STATED_YES}, "a,b\n#c,d\n", "'a' 'b' "},
    {{NUMBERED, .comments = NETFMT_STATED_NO}, "# a,b\n#c,d\n", "'# a' 'b' '#c' 'd' "},
    {{NAMED}, "from,км\na,1\n# so far, so good\nb,2\n#end\n", CLEAN},
    {{NAMED}, "from,км\na,1\n\"b,2\nc,3\n", "t:3:1: error: a quote that opens in this row is left open"},
    {{NAMED}, "from,км\n\"a,1\n\"b\",2\n", "t:2:1: error: a quote that opens"},
    {{NAMED}, "from,км\n\"a\"b,1\n", "t:2:4: error: text follows a closing quote"},
    {{NAMED}, "\"title\nfrom,км\n", "t:1:1: error: a quote that opens"},
    {{NAMED}, "from,км\n\"a,1\nb\",2\n", "t:2:1: error: a quote on this line and one on line 3"},
    {{NAMED, .quotes = NETFMT_STATED_NO}, "from,км\n\"a,1\nb\",2\n", "'\\'a' 1 'b\\'' 2 "},
    {{NAMED, .quotes = NETFMT_STATED_YES}, "from,км\n\"a,1\nb\",2\n", "'a,1\\nb' 2 "},
    {{NAMED}, "from,км\n1,\"Main St\nBern,CH\"\n", "1 'Main St\\nBern,CH' "},
    {{NAMED}, "from,км\na,\"Main St\nBern, CH\"\n", "'a' 'Main St\\nBern, CH' "},
};

static const example totals[] = {
    {{NAMED}, "area,from,км\nN,a,1\nN,b,2\nN,Total,3\n", CLEAN},
    {{NAMED}, "area,from,км\nN,a,1\nN,b,2\nN,Total,4\n", "t:4:1: error: this row is labelled as a total, but"},
    {{NAMED}, "area,from,км\nN,a,1\nN,b,2\nN,Subtotal,3\nS,c,5\n", "t:4:1: error: this row may be a total"},
    {{NAMED, .totals = NETFMT_STATED_YES}, "area,from,км\nN,a,1\nN,Subtotal,1\nS,b,2\nS,Subtotal,2\nTotal,,3\n", CLEAN},
    {{NAMED}, "area,from,км\nN,Total,1\nN,Partial,2\nS,Total,5\n", "'Total' 1 'Partial' 2 'Total' 5 "},
    {{NAMED}, "x,from,км\n,a,1\n,b,2\n,ИТОГО:,3\r\n,,\n", CLEAN},
    {{NAMED}, "from,км\nTotal,3\na,1\nb,2\n", CLEAN},
    {{NAMED}, "from,км\na,1\nSubtotal,1\nb,2\nSubtotal,2\nGrand Total,3\n", CLEAN},
    {{NAMED}, "from,км\na,1\nTotal,1\nfrom,км\nb,2\nTotal,2\n", CLEAN},
    {{NAMED}, "from,км\na,0.1\nb,0.2\nSum,0.30000000000000004\n", "'a' 0.1 'b' 0.2 "},
    {{NAMED}, "from,км\n5,1\nTotal,1\n", "5 1 "},
    {{NAMED}, "from,км\na,1\nb,2\nTotal,4\n", "t:4:1: error: this row is labelled as a total, but"},
    {{NAMED}, "from,км\na,1\nb,2\nTotal,\n", "t:4:1: error: this row is labelled as a total, but"},
    {{NAMED, .totals = NETFMT_STATED_YES}, "from,км\na,1\nb,2\nTotal,4\n", CLEAN},
    {{NAMED, .totals = NETFMT_STATED_NO}, "from,км\na,1\nTotal,1\n", "'a' 1 'Total' 1 "},
    {{NAMED}, "from,км\na,1\nTotal Recall,1\nsum,7\nb,2\n", "'a' 1 'Total Recall' 1 'sum' 7 'b' 2 "},
    {{NAMED}, "from,км\na,1\nb,2\nNorth Total,3\nc,4\n", "t:4:1: error: this row may be a total"},
    {{NAMED}, "from,км\nShell,UK\nTotal,France\n", "'Shell' 'UK' 'Total' 'France' "},
    {{FROM}, "from,км,mean\na,1,5\nb,2,7\nTotal,3,6\n", "'a' 'b' "},
    {{FROM}, "from,км\na,1\nb,2\nTotal,4\n", "t:4:1: error: this row is labelled as a total, but"},
};

static const example numbers[] = {
    {{CELLS}, "9,50 EUR\n-1.010,50 EUR\n", "9.5 -1010.5 "},
    {{CELLS}, "CHF 1'212.50\nCHF -3\n", "1212.5 -3 "},
    {{CELLS}, "R$ 9,50\nR$10\n", "9.5 10 "},
    {{CELLS}, "9,50 zł\n7\n", "9.5 7 "},
    {{CELLS}, "9 EUR\n10 USD\n", "t:2:1: error: '10 USD' has another unit"},
    {{CELLS}, "USD100\nABC 12\n", "'USD100' 'ABC 12' "},
    {{CELLS},
     "12.50\n.5\n5.\n-1.5E+03\n2e-3\n+7\n1,280.25\n12,34,567\n1'000",
     "12.5 0.5 5 -1500 0.002 7 1280.25 1234567 1000 "},
    {{CELLS}, "12,5\n1.280\n1.280.000,25\n1\u202F280,5\n1,234E2", "12.5 1280 1280000.25 1280.5 123.4 "},
    {{CELLS}, "(4)\n4-\n−4\n１２．５\n-05", "-4 -4 -4 12.5 -5 "},
    {{CELLS}, "$5\n-$1,000.5\n$-2\n($3)\n$ (4)\n6", "5 -1000.5 -2 -3 -4 6 "},
    {{CELLS}, "12,5 €\n3 €", "12.5 3 "},
    {{CELLS}, "12.5%\n100 %", "0.125 1 "},
    {{CELLS}, "0.12345678901234567890123\n1e30", "0.12345678901234567890123 1000000000000000000000000000000 "},
    {{CELLS},
     "1\n2\n3\n4\nNaN\nNA\n#DIV/0!\nabout 5\n1.2.3\n1e\n1,23,4",
     "1 2 3 4 'NaN' 'NA' '#DIV/0!' 'about 5' '1.2.3' '1e' '1,23,4' "},
    {{CELLS}, "Emma\n1984\nUlysses", "'Emma' '1984' 'Ulysses' "},
    {{CELLS}, "10115\n01067", "'10115' '01067' "},
    {{CELLS}, "192.168.100.200\n10.0.0.1", "'192.168.100.200' '10.0.0.1' "},
    {{CELLS}, "0.125\n1.234", "0.125 1.234 "},
    {{CELLS}, "5\n1.234", "t:2:1: error: '1.234' in the column 1 is ambiguous"},
    {{CELLS}, "1.5\n2,5", "t:2:1: error: the column 1 has '2,5' here and '1.5' on line 1"},
    {{CELLS}, "$5\n6\n€7", "t:3:1: error: '€7' has another unit"},
    {{CELLS}, "5\n6%", "t:2:1: error: '6%' has another unit"},
    {{CELLS}, "1e999999999", "t:1:1: error: the exponent of '1e999999999' is past the limit"},
    {{CELLS_AS(NETFMT_AS_DECIMAL_POINT)}, "1.234\n1,234\n2,5", "1.234 1234 '2,5' "},
    {{CELLS_AS(NETFMT_AS_DECIMAL_COMMA)}, "1.234\n1,234", "1234 1.234 "},
    {{CELLS_AS(NETFMT_AS_NUMBER)}, "007\nx\ny", "7 'x' 'y' "},
    {{CELLS_AS(NETFMT_AS_TEXT)}, "1.10\n1/2/2024", "'1.10' '1/2/2024' "},
    {{NUMBERED}, "a,1.234\nb,2.500\n", "'a' 1.234 'b' 2.5 "},
    {{NUMBERED}, "a,950\nb,\"1,280\"\n", "'a' 950 'b' 1280 "},
    {{NUMBERED}, "a,950\nb,1.280\n", "t:2:1: error: '1.280' in the column 2 is ambiguous"},
    {{NUMBERED}, "a,\"1,280\"\n", "t:1:1: error: '1,280' in the column 2 is ambiguous"},
    {{NUMBERED}, "a;1.280\n", "t:1:1: error: '1.280' in the column 2 is ambiguous"},
    {{NUMBERED}, "a;950;2,5\nb;1,280;3\n", "t:2:1: error: '1,280' in the column 2 is ambiguous"},
    {{NUMBERED}, "a;950;2,5\nb;1,285;3\n", "'a' 950 'b' 1.285 "},
    {{NUMBERED}, "a;950;2,5\nb;1.280;3\n", "'a' 950 'b' 1280 "},
    {{NUMBERED}, "a;1.280;2,5\n", "'a' 1280 "},
    {{NUMBERED}, "1.1,5\n1.10,5.0\n", "t:2:1: error: '1.10' here and '1.1' on line 1 would be one number"},
    {{NUMBERED}, "1e3,5\n1000,5\n", "t:2:1: error: '1000' here and '1e3' on line 1"},
    {{NUMBERED}, "1.5,5\n1.50e1,5.0\n1.5,5\n", "1.5 5 15 5 1.5 5 "},
};

static const example dates[] = {
    {{CELLS}, "3/25/2024 1:05 p.m.\n3/25/2024 12:05 a. m.\n", "'2024-03-25 13:05' '2024-03-25 00:05' "},
    {{CELLS}, "3/25/2024 1:05:00 PM EST\n3/25/2024 1:05 AMT\n", "'2024-03-25 13:05:00 EST' '2024-03-25 01:05 AMT' "},
    {{CELLS}, "25.03.2024\n2/1/2024\nn/a", "'2024-03-25' '2024-01-02' 'n/a' "},
    {{CELLS}, "2/1/2024\n3/25/2024", "'2024-02-01' '2024-03-25' "},
    {{CELLS},
     "2024/3/5\n5 Mar 2024\nMarch 5, 2024\n05-SEPT-2024\n5/5/2024",
     "'2024-03-05' '2024-03-05' '2024-03-05' '2024-09-05' '2024-05-05' "},
    {{CELLS},
     "3/25/2024 1:05 PM\n3/25/2024 12:00:01 am\n2024-03-25T09:00:00Z",
     "'2024-03-25 13:05' '2024-03-25 00:00:01' '2024-03-25 09:00:00Z' "},
    {{CELLS}, "Monday, March 25, 2024\nFri 1st Mar. 2024", "'2024-03-25' '2024-03-01' "},
    {{CELLS}, "1.2.10\n2024.1.5\n12-34-56", "'1.2.10' '2024.1.5' '12-34-56' "},
    {{CELLS}, "01/02/2024", "t:1:1: error: the date '01/02/2024' in the column 1 is ambiguous"},
    {{CELLS}, "3/25/24", "t:1:1: error: the date '3/25/24' in the column 1 is ambiguous, as its year"},
    {{CELLS}, "25/3/2024\n3/25/2024", "t:2:1: error: the column 1 has '3/25/2024' here"},
    {{CELLS}, "25/3/2024\n29/2/2023", "t:2:1: error: '29/2/2023' in the column 1 is no day of the calendar"},
    {{CELLS}, "2024-03-25\n2024-03-26\n45376", "t:3:1: error: '45376' is a number among the dates"},
    {{CELLS_AS(NETFMT_AS_DMY)}, "01/02/2024\n25-Mar-68\n1/2/69", "'2024-02-01' '2068-03-25' '1969-02-01' "},
    {{CELLS_AS(NETFMT_AS_MDY)}, "01/02/2024", "'2024-01-02' "},
    {{CELLS_AS(NETFMT_AS_MDY)}, "25/02/2024", "t:1:1: error: '25/02/2024' in the column 1 is no day"},
    {{CELLS_AS(NETFMT_AS_SERIAL_DATE)}, "45376\n61\n2024-03-26\nn/a", "'2024-03-25' '1900-03-01' '2024-03-26' 'n/a' "},
    {{CELLS_AS(NETFMT_AS_SERIAL_DATE)}, "45376.5", "t:1:1: error: '45376.5' is a number among the dates"},
    {{NUMBERED, HEADER(1)}, "item,Due_Date\na,45376\n", "t:2:1: error: '45376' in the column 2 may be a date"},
    {{NUMBERED, HEADER(1)}, "item,updates\na,45376\n", "'a' 45376 "},
    {{NUMBERED, HEADER(1)}, "item,date\na,1848\n", "'a' 1848 "},
    {{CELLS_AS(NETFMT_AS_YMD)}, "20240325\n24-03-25", "'2024-03-25' '2024-03-25' "},
};

static void check_example(const example *given) {
    netfmt_buffer file = {0}, text = {0};
    netfmt_pool pool = {0};
    netfmt_table table = {0};
    netfmt_put_text(&file, given->file);
    const bool sound =
        netfmt_decode_text(&file, NULL, "t", &text) &&
        netfmt_read_table(&(netfmt_source){"t", netfmt_bytes_of(&file)}, &given->format, &pool, &table, &text);
    for (size_t i = 0; i < table.cells.count; i++) {
        if (netfmt_literal_is_constant(table.cells.items[i]))
            netfmt_put_constant(&text, netfmt_pool_constant(&pool, table.cells.items[i]));
        else
            netfmt_put_short_literal(&text, table.cells.items[i]);
        netfmt_put_text(&text, " ");
    }
    char *result = as_string(&text);
    for (char *quote; (quote = strchr(result, '"'));) *quote = '\'';
    assert_int_equal(sound, strncmp(result, "t:", 2) != 0);
    if (strncmp(given->result, "t:", 2) == 0)
        expect_mention(result, given->result);
    else
        assert_string_equal(result, given->result);
    free(result);
    free(file.items);
    netfmt_table_free(&table);
    netfmt_pool_free(&pool);
}

#define TEST_OF(examples) \
    static void reads_##examples(void **state) { \
        (void)state; \
        for (size_t i = 0; i < COUNT(examples); i++) check_example(&(examples)[i]); \
    }
TEST_OF(layouts)
TEST_OF(headings)
TEST_OF(comments_and_quotes)
TEST_OF(totals)
TEST_OF(numbers)
TEST_OF(dates)

static void gives_the_line_of_each_row_and_the_kind_of_each_column(void **state) {
    (void)state;
    static const char text[] = "1,01,a\n2,02,b\n\n3,03,\"c\nd\"\n4,04,e\nTotal,,\n5,05,f\n";
    static const netfmt_column columns[] = {{.number = 1}, {.number = 2}, {.number = 3}};
    static const netfmt_line_run runs[] = {{0, 1}, {2, 4}, {3, 6}, {4, 8}};
    static const netfmt_column_kind kinds[] = {NETFMT_COLUMN_NUMBERS, NETFMT_COLUMN_CODES, NETFMT_COLUMN_ANY};
    const netfmt_table_format format = {.columns = columns, .outputs = 3, .totals = NETFMT_STATED_YES};
    netfmt_pool pool = {0};
    netfmt_table table;
    netfmt_buffer diagnostics = {0};
    assert_true(netfmt_read_table(&(netfmt_source){"t", {(const uint8_t *)text, strlen(text)}}, &format, &pool, &table,
                                  &diagnostics));
    assert_int_equal(table.lines.count, COUNT(runs));
    assert_memory_equal(table.lines.items, runs, sizeof runs);
    assert_memory_equal(table.kinds.items, kinds, sizeof kinds);
    netfmt_table_free(&table);
    netfmt_pool_free(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_layouts),
                                       cmocka_unit_test(reads_headings),
                                       cmocka_unit_test(reads_comments_and_quotes),
                                       cmocka_unit_test(reads_totals),
                                       cmocka_unit_test(reads_numbers),
                                       cmocka_unit_test(reads_dates),
                                       cmocka_unit_test(gives_the_line_of_each_row_and_the_kind_of_each_column)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
