#include "amno/compile/profile.h"

#include "amno/builtin/table_cells.h"

enum { MOST_COUNTED_VALUES = 2048, LEAST_FREQUENT_COUNT = 4 };

const amno_profile amno_vague_profile = {0};

// Wegman's adaptive sampling: it counts the hashes with some leading zeros, and asks for one more when they are many.
static void survey_column(const amno_program *program, const amno_relation *table, uint32_t column,
                          amno_profile *profile) {
    amno_hash_map seen = {0};
    uint32_t zeros = 0, sorts = 0;
    for (uint32_t row = 0; row < table->source->rule_count; row++) {
        const amno_value cell = amno_table_cell(program, table, row, column);
        const uint64_t hash = amno_mix_value(0, cell);
        sorts |= 1U << amno_sort_of(program, cell);
        if (hash > UINT64_MAX >> zeros || amno_hash_get(&seen, hash)) continue;
        *amno_hash_slot(&seen, hash) = true;
        if (seen.count < MOST_COUNTED_VALUES) continue;
        amno_hash_map kept = {0};
        amno_hash_reserve(&kept, MOST_COUNTED_VALUES);
        zeros++;
        for (size_t i = 0; i < seen.capacity; i++)
            if (seen.entries[i].value && seen.entries[i].key <= UINT64_MAX >> zeros)
                *amno_hash_slot(&kept, seen.entries[i].key) = true;
        amno_hash_clear(&seen);
        seen = kept;
    }
    const double distinct = (double)seen.count * (double)(UINT64_C(1) << zeros), rows = table->source->rule_count;
    profile->distinct = distinct < 1 ? 1 : distinct < rows ? distinct : rows;
    profile->has_numbers = sorts >> AMNO_NUMBERS & 1;
    profile->is_of_one_sort = sorts == 1U << AMNO_NUMBERS || sorts == 1U << AMNO_STRINGS;
    amno_hash_clear(&seen);
}

// Keeps the most frequent values first.
static void offer_value(amno_profile *profile, uint64_t hash, double share) {
    uint32_t at = profile->count < AMNO_FREQUENT_VALUES ? profile->count++ : AMNO_FREQUENT_VALUES;
    for (; at > 0 && profile->shares[at - 1] < share; at--) {
        if (at == AMNO_FREQUENT_VALUES) continue;
        profile->hashes[at] = profile->hashes[at - 1];
        profile->shares[at] = profile->shares[at - 1];
    }
    if (at == AMNO_FREQUENT_VALUES) return;
    profile->hashes[at] = hash;
    profile->shares[at] = share;
}

static void find_frequent(const amno_program *program, const amno_relation *table, uint32_t column,
                          amno_profile *profile) {
    const uint32_t size = amno_sample_size(table);
    const uint64_t least = size == table->source->rule_count ? 1 : LEAST_FREQUENT_COUNT;
    amno_hash_map counts = {0};
    for (uint32_t i = 0; i < size; i++) {
        const amno_value cell = amno_table_cell(program, table, amno_sampled_row(table, i), column);
        ++*amno_hash_slot(&counts, amno_mix_value(0, cell));
    }
    for (size_t i = 0; i < counts.capacity; i++)
        if (counts.entries[i].value >= least)
            offer_value(profile, counts.entries[i].key, (double)counts.entries[i].value / size);
    amno_hash_clear(&counts);
}

const amno_profile *amno_column_profile(amno_program *program, uint32_t table, uint32_t column) {
    amno_relation *relation = &program->relations[table];
    if (!relation->profiles)
        relation->profiles = netfmt_arena_allocate(&program->arena, relation->count, sizeof(amno_profile));
    amno_profile *profile = &relation->profiles[column];
    if (profile->distinct > 0) return profile;
    survey_column(program, relation, column, profile);
    find_frequent(program, relation, column, profile);
    profile->has_codes = relation->checks_keys && relation->source->origin->columns[column].kind == NETFMT_COLUMN_CODES;
    return profile;
}

amno_profile amno_constant_profile(amno_value constant) {
    return (amno_profile){.distinct = 1, .count = 1, .hashes = {amno_mix_value(0, constant)}, .shares = {1}};
}

// Of each value that is not frequent.
static double rare_share(const amno_profile *profile) {
    double rest = 1;
    for (uint32_t i = 0; i < profile->count; i++) rest -= profile->shares[i];
    return rest > 0 && profile->distinct >= profile->count + 1 ? rest / (profile->distinct - profile->count) : 0;
}

static uint32_t place_of(const amno_profile *profile, uint64_t hash) {
    uint32_t at = 0;
    while (at < profile->count && profile->hashes[at] != hash) at++;
    return at;
}

double amno_match_profiles(const amno_profile *a, const amno_profile *b, amno_profile *both) {
    const double vague_chance = 0.1, least_share_of_even = 0.01;
    const double fewer = a->distinct < b->distinct ? a->distinct : b->distinct,
                 more = a->distinct + b->distinct - fewer;
    *both = (amno_profile){
        .distinct = fewer, .has_codes = a->has_codes || b->has_codes, .has_numbers = a->has_numbers || b->has_numbers};
    if (fewer == 0) return more > 1 ? 1 / more : vague_chance;
    const double rare_a = rare_share(a), rare_b = rare_share(b);
    double chance = 0, frequent = a->count;
    for (uint32_t i = 0; i < a->count; i++) {
        const uint32_t at = place_of(b, a->hashes[i]);
        const double share = a->shares[i] * (at < b->count ? b->shares[at] : rare_b);
        offer_value(both, a->hashes[i], share);
        chance += share;
    }
    for (uint32_t i = 0; i < b->count; i++) {
        if (place_of(a, b->hashes[i]) < a->count || rare_a == 0) continue;
        offer_value(both, b->hashes[i], b->shares[i] * rare_a);
        chance += b->shares[i] * rare_a;
        frequent++;
    }
    if (fewer > frequent) chance += (fewer - frequent) * rare_a * rare_b;
    if (chance < least_share_of_even / more) chance = least_share_of_even / more;
    for (uint32_t i = 0; i < both->count; i++) both->shares[i] /= chance;
    return chance;
}
