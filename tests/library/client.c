// A host of libamno, built outside the source against an installed copy. It makes over 1,000 queries.
#define _GNU_SOURCE
#include <gmp.h>
#include <libamno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

enum { TOWNS = 50, ROUNDS = 200, HEADER = 16 };

static atomic_int queries, limb_blocks;

static _Noreturn void fail(int line, const char *condition) {
    fprintf(stderr, "client.c:%d: %s\n", line, condition);
    _exit(1);
}

// Its blocks cannot be given to free(), so the library must leave GMP's memory to GMP.
static void *reallocate_limbs(void *block, size_t old_size, size_t size) {
    (void)old_size;
    limb_blocks++;
    char *whole = realloc(block ? (char *)block - HEADER : NULL, size + HEADER);
    CHECK(whole);
    return whole + HEADER;
}
static void *allocate_limbs(size_t size) {
    return reallocate_limbs(NULL, 0, size);
}
static void free_limbs(void *block, size_t size) {
    (void)size;
    free((char *)block - HEADER);
}

static libamno_query *ask(libamno_session *session, const char *text) {
    libamno_query *query = NULL;
    queries++;
    if (libamno_ask(session, text, &query) != LIBAMNO_OK) fail(0, libamno_messages(session));
    return query;
}

static void expect_one(libamno_session *session, const char *text, const char *answer) {
    libamno_query *query = ask(session, text);
    CHECK(libamno_next(query) == LIBAMNO_OK);
    if (strcmp(libamno_text(query), answer) != 0) fail(0, libamno_text(query));
    CHECK(libamno_next(query) == LIBAMNO_DONE && libamno_next(query) == LIBAMNO_DONE && !libamno_text(query));
    libamno_close(query);
}

static void expect_refusal(libamno_session *session, const char *text, const char *message) {
    libamno_query *query = NULL;
    queries++;
    CHECK(libamno_ask(session, text, &query) == LIBAMNO_ERROR && !query);
    if (!strstr(libamno_messages(session), message)) fail(0, libamno_messages(session));
}

static void expect_ending(libamno_session *session, const char *text, libamno_status ending, const char *message) {
    libamno_query *query = ask(session, text);
    libamno_status status = LIBAMNO_OK;
    while (status == LIBAMNO_OK) status = libamno_next(query);
    if (status != ending || !strstr(libamno_query_messages(query), message)) fail(0, libamno_query_messages(query));
    libamno_close(query);
}

static libamno_session *open_session(void) {
    libamno_session *session = libamno_new();
    CHECK(libamno_load(session, "roads.flg", "USE Lists; (2:1) Node; Path = Road | {x : Road(@(x))};") == LIBAMNO_OK);
    CHECK(libamno_check(session) == LIBAMNO_ERROR && strstr(libamno_messages(session), "'Road'"));
    libamno_cell cells[2 * TOWNS];
    for (int i = 0; i < 2 * TOWNS; i++) cells[i] = (libamno_cell){LIBAMNO_INTEGER, (i + 1) / 2, NULL};
    CHECK(libamno_set_table(session, "Road", 1, 1, TOWNS, cells) == LIBAMNO_OK);
    CHECK(libamno_define(session, "Natural = 0 | {: @+1}; Spin = {n : ? @(n+1)}; Grow = {n : [n|@(n+1)]};") ==
          LIBAMNO_OK);
    CHECK(libamno_check(session) == LIBAMNO_OK && strstr(libamno_names(session), "\nAppend\n"));
    return session;
}

static void read_values(libamno_session *session) {
    libamno_query *query =
        ask(session, "{x : -7,Pow(2,62),Pow(10,30),Ratio(1,3),2.5,\"é\",[[1,2],[]],Node(x,[1|y]),y}");
    CHECK(libamno_inputs(query) == 1 && libamno_outputs(query) == 9 && strcmp(libamno_place_name(query, 0), "x") == 0);
    CHECK(!libamno_value_at(query, 0) && libamno_next(query) == LIBAMNO_OK && !libamno_value_at(query, 10));
    const libamno_value *at[10];
    for (uint32_t i = 0; i < 10; i++) at[i] = libamno_value_at(query, i);
    CHECK(libamno_kind_of(at[0]) == LIBAMNO_UNBOUND && libamno_integer(at[0]) == 0 && libamno_integer(at[9]) == 1);
    CHECK(libamno_integer(at[1]) == -7 && libamno_integer(at[2]) == INT64_C(1) << 62);
    CHECK(libamno_kind_of(at[3]) == LIBAMNO_NUMBER && strlen(libamno_string(at[3], NULL)) == 31);
    CHECK(strcmp(libamno_string(at[4], NULL), "Ratio(1,3)") == 0 && libamno_double(at[5]) == 2.5);
    size_t length = 0;
    CHECK(strcmp(libamno_string(at[6], &length), "é") == 0 && length == 2 && isnan(libamno_double(at[6])));
    CHECK(libamno_kind_of(at[7]) == LIBAMNO_LIST && libamno_size(at[7]) == 2 && !libamno_item(at[7], 2));
    CHECK(libamno_integer(libamno_item(libamno_item(at[7], 0), 1)) == 2 && libamno_size(libamno_item(at[7], 1)) == 0);
    CHECK(strcmp(libamno_string(at[8], NULL), "Node") == 0 &&
          strcmp(libamno_string(libamno_item(at[8], 1), NULL), "LCons") == 0);
    libamno_close(query);

    query = ask(session, "Set[{: 1..300000}]");
    CHECK(libamno_next(query) == LIBAMNO_OK &&
          libamno_integer(libamno_item(libamno_value_at(query, 0), 299999)) == 300000);
    libamno_close(query);
}

static void change_program(libamno_session *session) {
    libamno_cell row[] = {
        {LIBAMNO_STRING, 0, "e\xCC\x81"}, {LIBAMNO_NUMBER, 0, "12.50"}, {LIBAMNO_INTEGER, INT64_MIN, NULL}};
    CHECK(libamno_set_table(session, "Price", 1, 2, 1, row) == LIBAMNO_OK);
    expect_one(session, "Price(\"é\")", "12.5,-9223372036854775808");
    row[1].text = "12,5";
    CHECK(libamno_set_table(session, "Price", 1, 2, 1, row) == LIBAMNO_ERROR &&
          strstr(libamno_messages(session), "cell 2 of row 1"));
    row[0].text = "\xFF";
    CHECK(libamno_set_table(session, "Price", 0, 1, 1, row) == LIBAMNO_ERROR &&
          strstr(libamno_messages(session), "UTF-8"));
    CHECK(libamno_set_table(session, "price", 0, 1, 0, NULL) == LIBAMNO_ERROR);
    CHECK(libamno_set_table(session, "Node", 0, 1, 0, NULL) == LIBAMNO_ERROR);
    CHECK(libamno_set_table(session, "Price", 0, 0, 0, NULL) == LIBAMNO_ERROR);
    CHECK(libamno_load(session, "no such file.flg", NULL) == LIBAMNO_ERROR &&
          libamno_define(session, "A = {;") == LIBAMNO_ERROR);
    CHECK(libamno_set(session, "dump", "x") == LIBAMNO_ERROR && libamno_set(session, "threads", "0") == LIBAMNO_ERROR);
    expect_one(session, "Price(\"é\")=x,_", "x=12.5");
    CHECK(libamno_set_table(session, "Price", 0, 1, 0, NULL) == LIBAMNO_OK);
    expect_one(session, "Count[Price]", "{:0}");
    CHECK(libamno_forget(session, "Price") == LIBAMNO_OK);
    expect_refusal(session, "Price", "unknown name");
    expect_refusal(session, NULL, "define QUERY");

    CHECK(libamno_set(session, "maximize", "1") == LIBAMNO_OK);
    expect_one(session, "Path(3)", "50");
    CHECK(libamno_set(session, "maximize", NULL) == LIBAMNO_OK);
    libamno_query *query = NULL;
    CHECK(libamno_why(session, "Path", "{50:1}", &query) == LIBAMNO_OK && libamno_next(query) == LIBAMNO_OK);
    CHECK(strstr(libamno_text(query), "Road(50) has no row") && libamno_next(query) == LIBAMNO_DONE);
    libamno_close(query);
}

// Enough strings come and go for the session to sweep them out, and those of the other table must stay.
static void replace_table_often(libamno_session *session) {
    enum { ROWS = 500, VERSIONS = 12 };
    static char texts[ROWS][32];
    static libamno_cell cells[ROWS];
    CHECK(libamno_set_table(session, "Kept", 0, 1, 1, &(libamno_cell){LIBAMNO_STRING, 0, "kept"}) == LIBAMNO_OK);
    for (int round = 0; round < VERSIONS; round++) {
        for (int row = 0; row < ROWS; row++) {
            snprintf(texts[row], sizeof texts[row], "%d of %d", row, round);
            cells[row] = (libamno_cell){LIBAMNO_STRING, 0, texts[row]};
        }
        CHECK(libamno_set_table(session, "Passing", 0, 1, ROWS, cells) == LIBAMNO_OK);
    }
    expect_one(session, "Kept,Greatest[Passing]", "\"kept\",\"99 of 11\"");
}

static void *cancel_soon(void *query) {
    usleep(30000);
    libamno_cancel(query);
    return NULL;
}

static void meet_limits(libamno_session *session) {
    libamno_query *query = ask(session, "Spin(0)");
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_soon, query);
    CHECK(libamno_next(query) == LIBAMNO_CANCELLED);
    pthread_join(thread, NULL);
    libamno_close(query);
    CHECK(libamno_set(session, "memory-limit", "20M") == LIBAMNO_OK);
    expect_ending(session, "Grow(0)", LIBAMNO_INCOMPLETE, "memory");
    expect_ending(session, "Pow(7,Pow(10,12))", LIBAMNO_INCOMPLETE, "memory");
    CHECK(libamno_set(session, "time-limit", "0.05") == LIBAMNO_OK);
    expect_ending(session, "Spin(0)", LIBAMNO_INCOMPLETE, "time limit");
}

static void *ask_many(void *threads) {
    static const char *const bad[] = {"Path(", "Paht(1)", "Path(1,2)", "{: x", "\xFF", "", "Map[Path,Path]", "1/2.5"};
    libamno_session *session = open_session();
    CHECK(libamno_set(session, "threads", threads) == LIBAMNO_OK);
    for (int round = 0; round < ROUNDS / 2; round++) {
        char text[64];
        snprintf(text, sizeof text, "Path(%d)=to", round % TOWNS);
        libamno_query *query = ask(session, text), *endless = ask(session, "Natural");
        int64_t sum = 0, from = round % TOWNS;
        while (libamno_next(query) == LIBAMNO_OK) sum += libamno_integer(libamno_value_at(query, 0));
        CHECK(sum == ((int64_t)TOWNS * (TOWNS + 1) - from * (from + 1)) / 2 && libamno_next(query) == LIBAMNO_DONE);
        libamno_close(query);
        if (round % 2) CHECK(libamno_next(endless) == LIBAMNO_OK);
        if (round % 3) libamno_cancel(endless);
        if (round % 3) CHECK(libamno_next(endless) == LIBAMNO_CANCELLED);
        libamno_close(endless);
        expect_refusal(session, bad[round % 8], "error");
        expect_ending(session, round % 2 ? "1+\"a\"" : "x>1", LIBAMNO_INCOMPLETE, "undecided");
        expect_one(session, "Pow(3,70)/Pow(3,69)+Ratio(1,4)", "3.25");
    }
    libamno_query *orphan = ask(session, "Length([1,2])");
    libamno_free(session);
    CHECK(libamno_next(orphan) == LIBAMNO_OK && strcmp(libamno_text(orphan), "2") == 0);
    libamno_close(orphan);
    return NULL;
}

static uint64_t state_of_signals(void) {
    uint64_t hash = 0;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < SIGRTMIN - 2; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        hash = 31 * hash + (uintptr_t)action.sa_handler + (uint64_t)sigismember(&mask, number);
    }
    return hash;
}

int main(void) {
    mp_set_memory_functions(allocate_limbs, reallocate_limbs, free_limbs);
    const uint64_t signals = state_of_signals();
    libamno_session *session = open_session();
    read_values(session);
    change_program(session);
    replace_table_often(session);
    meet_limits(session);
    libamno_free(session);

    static char one[] = "1", three[] = "3";
    pthread_t other;
    pthread_create(&other, NULL, ask_many, one);
    ask_many(three);
    pthread_join(other, NULL);

    void *(*allocate)(size_t) = NULL;
    mp_get_memory_functions(&allocate, NULL, NULL);
    CHECK(allocate == allocate_limbs && limb_blocks > 0 && state_of_signals() == signals && queries > 1000);
    printf("libamno %s\n", libamno_version());
    return 0;
}
