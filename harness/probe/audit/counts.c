#include "probe/audit/counts.h"

#include "probe/recording/stack.h"

enum { RAISED_BY = 1 << 26, NEAR_OBJECTS = 1 << 14, UNKNOWN_SIGN = 2, EXPLAINED_DRIFTS = 256 };
enum { BY_COLLECTOR, BY_POINTERS };
/* A larger block holds values, and would only take time. */
enum { LARGEST_HOLDER = 16 << 20 };

static struct census census;
static struct drift *drifts;
static size_t drift_count;

static void add_drift(object *value, bool raise)
{
    if (!objects_count(value) || drift_count == MAX_CENSUS_OBJECTS)
        return;
    drifts[drift_count++] = (struct drift){value, .sign = UNKNOWN_SIGN, .is_raised = raise};
    if (raise)
        objects_add_to_count(value, RAISED_BY);
}

/* The collector does not see an array's dtype or its base. */
static void add_hidden(struct census *near)
{
    for (size_t at = 0; at < near->count && near->count < NEAR_OBJECTS; at++) {
        object *value = near->items[at];
        OWNED object *type = py.PyObject_Type(value);
        if (type == py.PyModule_Type || type == py.PyFunction_Type ||
            py.PyType_IsSubtype(type, py.PyType_Type))
            continue;
        OWNED object *referents = objects_referents(value);
        for (ssize_t i = 0; referents && i < py.PySequence_Size(referents) && i < NEAR_OBJECTS / 16; i++)
            census_add(near, py.PyList_GetItem(referents, i), false);
        size_t size = modules_kind_at((uintptr_t)type) == MODULE_INTERPRETER ? 0 : objects_basic_size(value);
        for (size_t offset = objects_header_size(); offset + sizeof value <= size; offset += sizeof value) {
            object *field = objects_at(*(const uintptr_t *)((const char *)value + offset));
            if (field && census_add(near, field, false))
                census_add(&census, field, false);
        }
    }
}

/* Such as NumPy's dtypes. A pair of variables may look like one, so these are not touched until they fall. */
static void add_static(void)
{
    for (const struct module *module = NULL; (module = modules_next(module));) {
        for (const ElfW(Phdr) *part = module->parts;
             module->kind == MODULE_LIBRARY && part < module->parts + module->part_count; part++) {
            uintptr_t start = module->base + part->p_vaddr;
            for (uintptr_t at = start + -start % sizeof at;
                 part->p_type == PT_LOAD && part->p_flags & PF_W &&
                 at + objects_header_size() <= start + part->p_filesz;
                 at += sizeof at)
                if (objects_count((object *)at) && objects_count((object *)at) < RAISED_BY &&
                    objects_has_type(at))
                    add_drift((object *)at, false);
        }
    }
}

void counts_watch(object *state, object *globals)
{
    bool is_first = !drifts;
    size_t known = census.count;
    if (is_first) {
        drifts = libc_map(MAX_CENSUS_OBJECTS * sizeof *drifts, PROT_READ | PROT_WRITE);
        python_discard(python_call_in("gc", "unfreeze", "()"));
    }
    if (!drifts)
        return;
    objects_learn_types();
    python_discard(python_call_in("gc", "collect", "()"));
    struct census near = {0};
    census_add(&near, state, false);
    census_add(&near, globals, false);
    add_hidden(&near);
    census_free(&near);
    census_take(&census);
    for (size_t at = known; at < census.count; at++)
        add_drift(census.items[at], true);
    if (is_first)
        add_static();
    python_discard(python_call_in("gc", "freeze", "()"));
}

const struct census *counts_census(void)
{
    return &census;
}

struct drift *counts_next(struct drift *previous)
{
    for (struct drift *drift = previous ? previous + 1 : drifts; drift && drift < drifts + drift_count;
         drift++)
        if (drift->sign)
            return drift;
    return NULL;
}

void counts_begin(bool again)
{
    for (struct drift *drift = NULL; (drift = counts_next(drift));) {
        int32_t count = objects_count(drift->value);
        /* It went the other way in between, as when a cache is emptied. */
        if (again && (count - drift->count) * (int64_t)drift->sign < 0)
            drift->sign = 0;
        drift->count = count;
    }
}

void counts_sample(size_t quarter)
{
    for (struct drift *drift = NULL; (drift = counts_next(drift));) {
        int32_t change = objects_count(drift->value) - drift->count, sign = (change > 0) - (change < 0);
        drift->sign = drift->sign == UNKNOWN_SIGN || drift->sign == sign ? sign : 0;
        drift->changes[quarter] = change;
        if (drift->sign < 0 && !EXCHANGE(drift->is_raised, true))
            objects_add_to_count(drift->value, RAISED_BY);
        drift->count = objects_count(drift->value);
    }
}

struct pointer_search {
    struct drift *drifts[EXPLAINED_DRIFTS];
    size_t count;
    uintptr_t lowest, highest;
    int64_t sign;
};

static void count_pointers(const struct block *block, void *argument)
{
    const struct pointer_search *search = argument;
    const uintptr_t *words = (const uintptr_t *)block->start;
    for (size_t i = 0;
         block->sort <= BLOCK_OBJECT && block->size <= LARGEST_HOLDER && i < block->size / sizeof *words; i++)
        for (size_t at = 0; words[i] >= search->lowest && words[i] <= search->highest && at < search->count;
             at++)
            if (words[i] == (uintptr_t)search->drifts[at]->value)
                search->drifts[at]->holders[BY_POINTERS] += search->sign;
}

/* Neither way sees every holder: a list leaves its pointer behind when an item is popped, and the collector
 * does not look into native blocks. */
void counts_explain(bool after)
{
    struct pointer_search search = {.lowest = UINTPTR_MAX, .sign = after ? 1 : -1};
    for (struct drift *drift = NULL; (drift = counts_next(drift));) {
        if (search.count == EXPLAINED_DRIFTS) {
            probe_note_limit(LIMIT_LEAKS);
            drift->sign = 0;
            continue;
        }
        search.drifts[search.count++] = drift;
        search.lowest = MIN(search.lowest, (uintptr_t)drift->value);
        search.highest = MAX(search.highest, (uintptr_t)drift->value);
    }
    if (!search.count)
        return;
    ledger_each(count_pointers, &search);
    struct census all = {0};
    python_discard(python_call_in("gc", "unfreeze", "()"));
    census_take(&all);
    python_discard(python_call_in("gc", "freeze", "()"));
    for (size_t at = 0; at < search.count; at++) {
        struct drift *drift = search.drifts[at];
        int64_t change = 0;
        drift->holders[BY_COLLECTOR] += search.sign * (int64_t)census_references_to(&all, drift->value);
        for (size_t quarter = 0; quarter < QUARTERS; quarter++)
            change += drift->changes[quarter];
        int64_t explained =
            MAX(drift->holders[BY_COLLECTOR] * drift->sign, drift->holders[BY_POINTERS] * drift->sign);
        if (after && change * drift->sign - explained < QUARTERS)
            drift->sign = 0;
    }
    census_free(&all);
}
