// A host whose address space is too small for its query gets an error, and goes on.
#include <libamno.h>
#include <stdio.h>
#include <sys/resource.h>

static libamno_status run(const char *text) {
    libamno_session *session = libamno_new();
    libamno_query *query = NULL;
    libamno_set(session, "threads", "1");
    libamno_set(session, "memory-limit", "1T");
    libamno_status status = libamno_ask(session, text, &query);
    while (status == LIBAMNO_OK) status = libamno_next(query);
    libamno_close(query);
    libamno_free(session);
    return status;
}

int main(void) {
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)300 << 20, usual.rlim_max});
    const libamno_status refused = run("Bag[{: 1..1000000000}]");
    setrlimit(RLIMIT_AS, &usual);
    if ((refused != LIBAMNO_NO_MEMORY && refused != LIBAMNO_INCOMPLETE) || run("1..3") != LIBAMNO_DONE) return 1;
    puts("went on");
    return 0;
}
