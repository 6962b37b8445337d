#include "probe/audit/alibis.h"

#include "probe/audit/counts.h"

/* A block with that many pointers to one object may be a native container. */
enum { SUSPECTS = 256, CONTAINED = 8 };

struct holders {
    int64_t count, by_collector, contained, pointers[BLOCK_OBJECT + 1];
};

enum moment { AT_FIRST, BEFORE_LATE, AFTER_LATE, MOMENTS };

static struct suspect {
    struct drift *drift;
    struct holders at[MOMENTS];
    int64_t in_block;
} suspects[SUSPECTS];
static size_t suspect_count;
static uintptr_t lowest = UINTPTR_MAX, highest;

static void count_pointers(const struct block *block, void *argument)
{
    const enum moment *moment = argument;
    const uintptr_t *words = (const uintptr_t *)block->start;
    bool any = false;
    for (size_t i = 0; block->sort <= BLOCK_OBJECT && i < block->size / sizeof *words; i++) {
        for (size_t at = 0; words[i] >= lowest && words[i] <= highest && at < suspect_count; at++) {
            suspects[at].in_block += words[i] == (uintptr_t)suspects[at].drift->value;
            any |= suspects[at].in_block != 0;
        }
    }
    for (struct suspect *suspect = suspects; any && suspect < suspects + suspect_count; suspect++) {
        suspect->at[*moment].pointers[block->sort] += suspect->in_block;
        if (block->sort == BLOCK_MALLOC && suspect->in_block >= CONTAINED)
            suspect->at[*moment].contained += suspect->in_block;
        suspect->in_block = 0;
    }
}

static void count_holders(enum moment moment)
{
    if (!counts_next(NULL))
        return;
    ledger_each(count_pointers, &moment);
    const struct census *all = counts_census();
    for (struct suspect *suspect = suspects; suspect < suspects + suspect_count; suspect++) {
        suspect->at[moment].by_collector = (int64_t)census_references_to(all, suspect->drift->value);
        suspect->at[moment].count = counts_true(suspect->drift);
    }
}

void alibis_begin(void)
{
    bool any_falls = false;
    for (struct drift *drift = NULL; (drift = counts_next(drift));) {
        if (!probe_within(suspect_count + 1, SUSPECTS, LIMIT_LEAKS)) {
            drift->sign = 0;
            continue;
        }
        suspects[suspect_count++].drift = drift;
        lowest = MIN(lowest, (uintptr_t)drift->value);
        highest = MAX(highest, (uintptr_t)drift->value);
        any_falls |= drift->sign < 0;
    }
    if (any_falls)
        count_holders(AT_FIRST);
}

void alibis_note_holders(void)
{
    count_holders(BEFORE_LATE);
}

/* No one way sees every holder: a list leaves its pointer behind when an item is popped, and the collector
 * does not look into native blocks. */
static bool holders_kept_pace(const struct suspect *suspect)
{
    const struct holders *before = &suspect->at[BEFORE_LATE], *after = &suspect->at[AFTER_LATE];
    int64_t sign = suspect->drift->sign, change = 0, pointers = 0,
            seen = sign * (after->by_collector - before->by_collector),
            native = sign * (after->pointers[BLOCK_MALLOC] - before->pointers[BLOCK_MALLOC]);
    for (size_t quarter = 0; quarter < QUARTERS; quarter++)
        change += sign * suspect->drift->changes[quarter];
    for (size_t sort = 0; sort <= BLOCK_OBJECT; sort++)
        pointers += sign * (after->pointers[sort] - before->pointers[sort]);
    return change - MAX(seen + MAX(native, 0), pointers) < QUARTERS;
}

/* A native stack that is popped leaves its pointers behind too, and nothing tells how many of them count. */
static bool container_may_be_draining(const struct suspect *suspect)
{
    const struct holders *first = &suspect->at[AT_FIRST], *last = &suspect->at[AFTER_LATE];
    int64_t unseen = first->contained + MAX(first->pointers[BLOCK_PYMEM] - first->by_collector, 0);
    return suspect->drift->sign < 0 && last->count >= last->by_collector &&
           first->count - last->count - MAX(first->by_collector - last->by_collector, 0) <= unseen;
}

void alibis_judge(void)
{
    count_holders(AFTER_LATE);
    for (const struct suspect *suspect = suspects; suspect < suspects + suspect_count; suspect++) {
        struct drift *drift = suspect->drift;
        if (!drift->sign || (!drift->is_raised && !counts_true(drift)) || holders_kept_pace(suspect)) {
            drift->sign = 0;
        } else if (container_may_be_draining(suspect)) {
            probe_note_limit(LIMIT_NATIVE_HOLDERS);
            drift->sign = 0;
        }
    }
}
