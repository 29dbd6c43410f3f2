/* queens.flg written by hand, with the same lists: the limit for an engine. */
#include <stdio.h>

enum { N = 12 };
typedef struct List {
    long head;
    struct List *tail;
} List;

static int safe(const List *placed, long q) {
    for (long d = 1; placed; placed = placed->tail, d++)
        if (q == placed->head + d || q == placed->head - d) return 0;
    return 1;
}

static long place(const List *rows, List *placed) {
    if (!rows) return 1;
    long count = 0;
    List cells[N], *rest, **hole = &rest;
    for (List *cell = cells; rows; rows = rows->tail, cell++) {
        *hole = rows->tail;
        if (safe(placed, rows->head)) count += place(rest, &(List){rows->head, placed});
        cell->head = rows->head;
        *hole = cell;
        hole = &cell->tail;
    }
    return count;
}

int main(void) {
    List rows[N];
    for (int i = 0; i < N; i++) rows[i] = (List){i + 1, i + 1 < N ? &rows[i + 1] : NULL};
    printf("%ld\n", place(rows, NULL));
}
