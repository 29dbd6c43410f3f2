#include "library/value.h"

#include "netfmt/fraction.h"
#include "netfmt/token.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    libamno_value *value;
    bool is_tail;
} awaited_value;

typedef struct {
    netfmt_signature signature;
    netfmt_arena *arena;
    NETFMT_VECTOR(awaited_value) awaited; // the next one last
    NETFMT_VECTOR(libamno_value *) lists; // their first cells
} decoder;

static void set_text(decoder *self, libamno_value *value, netfmt_bytes text) {
    char *copy = netfmt_arena_allocate(self->arena, text.length + 1, 1);
    value->text = text.length ? memcpy(copy, text.data, text.length) : copy;
    value->length = text.length;
}

static void set_number(decoder *self, libamno_value *value, netfmt_token token) {
    mpq_t number;
    mpq_init(number);
    if (token.kind == NETFMT_TOKEN_DECIMAL)
        netfmt_set_decimal(number, netfmt_decimal_of(token.payload));
    else
        (void)netfmt_import_number(number, (netfmt_constant){(netfmt_constant_kind)token.payload, token.bytes});
    value->approximation = mpq_get_d(number);
    value->kind = netfmt_is_whole(number) && mpz_fits_slong_p(mpq_numref(number)) ? LIBAMNO_INTEGER : LIBAMNO_NUMBER;
    netfmt_buffer text = {0};
    if (value->kind == LIBAMNO_INTEGER)
        value->integer = mpz_get_si(mpq_numref(number));
    else
        netfmt_put_number(&text, number, NETFMT_EXACTLY);
    set_text(self, value, netfmt_bytes_of(&text));
    free(text.items);
    mpq_clear(number);
}

static void await_items(decoder *self, libamno_value *value, size_t size) {
    value->size = size;
    value->items = netfmt_arena_allocate(self->arena, size, sizeof *value->items);
    for (size_t i = size; i-- > 0;) NETFMT_PUSH(self->awaited, (awaited_value){.value = &value->items[i]});
}

static void set_value(decoder *self, awaited_value place, netfmt_token token) {
    libamno_value *value = place.value;
    *value = (libamno_value){.approximation = NAN, .text = ""};
    if (token.kind == NETFMT_TOKEN_SMALL) {
        value->integer = netfmt_unzigzag(token.payload);
        value->approximation = (double)value->integer;
    } else if (token.kind == NETFMT_TOKEN_POINT) {
        value->kind = LIBAMNO_UNBOUND;
        value->integer = (int64_t)token.payload;
    } else if (token.kind == NETFMT_TOKEN_CONSTRUCTOR && token.payload == NETFMT_NIL) {
        value->kind = LIBAMNO_LIST;
    } else if (token.kind == NETFMT_TOKEN_CONSTRUCTOR) {
        const netfmt_constructor *constructor = &self->signature.constructors[token.payload];
        value->kind = LIBAMNO_CONSTRUCTOR;
        value->text = constructor->name;
        value->length = strlen(constructor->name);
        await_items(self, value, constructor->inputs);
        if (token.payload != NETFMT_LCONS) return;
        self->awaited.items[self->awaited.count - 2].is_tail = true;
        if (!place.is_tail) NETFMT_PUSH(self->lists, value);
    } else if (token.kind == NETFMT_TOKEN_CONSTANT && token.payload == NETFMT_STRING) {
        value->kind = LIBAMNO_STRING;
        set_text(self, value, token.bytes);
    } else {
        set_number(self, value, token);
    }
}

// Makes a chain of cells that ends in Nil one list.
static void gather_list(decoder *self, libamno_value *first) {
    size_t size = 0;
    const libamno_value *cell = first;
    for (; cell->kind == LIBAMNO_CONSTRUCTOR && cell->text == first->text; cell = &cell->items[1]) size++;
    if (cell->kind != LIBAMNO_LIST) return;
    libamno_value *items = netfmt_arena_allocate(self->arena, size, sizeof *items);
    cell = first;
    for (size_t i = 0; i < size; i++, cell = &cell->items[1]) items[i] = cell->items[0];
    *first = (libamno_value){.kind = LIBAMNO_LIST, .approximation = NAN, .text = "", .size = size, .items = items};
}

libamno_value *library_decode(netfmt_signature signature, netfmt_bytes answer, netfmt_arena *arena) {
    decoder self = {.signature = signature, .arena = arena};
    libamno_value *places = netfmt_arena_allocate(arena, 1, sizeof *places);
    await_items(&self, places, (size_t)signature.inputs + signature.outputs);
    netfmt_reader in = netfmt_reader_of(answer);
    while (self.awaited.count) {
        const awaited_value next = self.awaited.items[--self.awaited.count];
        set_value(&self, next, netfmt_get_token(&in));
    }
    // A list is copied into the one that holds it, so the inner ones come first.
    for (size_t i = self.lists.count; i-- > 0;) gather_list(&self, self.lists.items[i]);
    free(self.awaited.items);
    free((void *)self.lists.items);
    return places;
}

libamno_kind libamno_kind_of(const libamno_value *value) {
    return value->kind;
}

int64_t libamno_integer(const libamno_value *value) {
    return value->integer;
}

double libamno_double(const libamno_value *value) {
    return value->approximation;
}

const char *libamno_string(const libamno_value *value, size_t *length) {
    if (length) *length = value->length;
    return value->text;
}

size_t libamno_size(const libamno_value *value) {
    return value->size;
}

const libamno_value *libamno_item(const libamno_value *value, size_t index) {
    return index < value->size ? &value->items[index] : NULL;
}
