#include "engine/base/replacement.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[] = "/tmp/amno-draft-XXXXXX";

static void only_a_dead_replacement_is_cleared_away(void **state) {
    (void)state;
    engine_replacement dead, live, next;
    assert_int_equal(engine_replacement_open(&dead, "file"), 0);
    assert_int_equal(engine_replacement_open(&live, "file"), 0);
    assert_int_equal(fclose(dead.file), 0);
    dead.file = NULL;
    assert_int_equal(engine_replacement_open(&next, "file"), 0);
    assert_int_not_equal(access(dead.path, F_OK), 0);
    assert_int_equal(engine_replacement_commit(&live), 0);
    engine_replacement_abandon(&next);
    engine_replacement_abandon(&dead);
    assert_int_equal(unlink("file"), 0);
}

static void a_new_file_follows_the_umask_and_may_have_the_longest_name(void **state) {
    (void)state;
    char name[256] = {0};
    memset(name, 'n', sizeof name - 1);
    umask(027);
    engine_replacement replacement;
    assert_int_equal(engine_replacement_open(&replacement, name), 0);
    assert_int_equal(engine_replacement_commit(&replacement), 0);
    struct stat found;
    assert_int_equal(stat(name, &found), 0);
    assert_int_equal(found.st_mode & ACCESSPERMS, 0640);
    assert_int_equal(unlink(name), 0);
}

static void a_circle_of_links_is_refused(void **state) {
    (void)state;
    assert_int_equal(symlink("circle", "circle"), 0);
    engine_replacement replacement;
    assert_int_equal(engine_replacement_open(&replacement, "circle"), ELOOP);
    engine_replacement_abandon(&replacement);
    assert_int_equal(unlink("circle"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_dead_replacement_is_cleared_away),
        cmocka_unit_test(a_new_file_follows_the_umask_and_may_have_the_longest_name),
        cmocka_unit_test(a_circle_of_links_is_refused),
    };
    if (!mkdtemp(folder) || chdir(folder) != 0) return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return rmdir(folder) == 0 ? failures : 1; // no replacement is left
}
