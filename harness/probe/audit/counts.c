#include "probe/audit/counts.h"

#include "probe/recording/stack.h"

enum { RAISED_BY = 1 << 26, NEAR_OBJECTS = 1 << 14, UNKNOWN_SIGN = 2 };

static struct census census;
static struct drift *drifts;
static size_t drift_count;

static void read_count(void *argument)
{
    struct drift *copy = argument;
    if (objects_type(copy->value) == copy->type)
        copy->count = objects_count(copy->value);
}

/* 0 where it has been freed. */
static int32_t count_of(const struct drift *drift)
{
    struct drift copy = {drift->value, .type = drift->type};
    stack_protect(read_count, &copy);
    return copy.count;
}

static void raise_count(struct drift *drift)
{
    if (!EXCHANGE(drift->is_raised, true))
        objects_add_to_count(drift->value, RAISED_BY);
}

static void add_drift(object *value, bool raise)
{
    if (!objects_count(value) || drift_count == MAX_CENSUS_OBJECTS)
        return;
    struct drift *drift = &drifts[drift_count++];
    *drift = (struct drift){value, objects_type(value), .sign = UNKNOWN_SIGN};
    if (raise)
        raise_count(drift);
    drift->count = objects_count(value);
}

/* One that has lost its only holder is freed now. Any other that has fallen may go on falling. */
static void lower_steady_counts(void)
{
    for (struct drift *drift = drifts; drift < drifts + drift_count; drift++) {
        int32_t count = drift->is_raised ? objects_count(drift->value) : 0;
        bool is_let_go = count == RAISED_BY && drift->count == RAISED_BY + 1;
        if (!count || (count < drift->count && !is_let_go))
            continue;
        drift->is_raised = false;
        objects_add_to_count(drift->value, 1 - RAISED_BY);
        py.Py_DecRef(drift->value);
    }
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
        add_drift(census.items[at], is_first);
    if (is_first)
        add_static();
    else
        lower_steady_counts();
    python_discard(python_call_in("gc", "freeze", "()"));
}

const struct census *counts_census(void)
{
    census_free(&census);
    python_discard(python_call_in("gc", "unfreeze", "()"));
    census_take(&census);
    python_discard(python_call_in("gc", "freeze", "()"));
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
        int32_t count = count_of(drift);
        /* It went the other way in between, as when a cache is emptied. */
        if (!count || (again && (count - drift->count) * (int64_t)drift->sign < 0))
            drift->sign = 0;
        drift->count = count;
    }
}

void counts_sample(size_t quarter)
{
    for (struct drift *drift = NULL; (drift = counts_next(drift));) {
        int32_t count = count_of(drift), change = count ? count - drift->count : 0,
                sign = (change > 0) - (change < 0);
        drift->sign = drift->sign == UNKNOWN_SIGN || drift->sign == sign ? sign : 0;
        drift->changes[quarter] = change;
        if (drift->sign < 0)
            raise_count(drift);
        drift->count = count_of(drift);
    }
}

int64_t counts_true(const struct drift *drift)
{
    return count_of(drift) - (drift->is_raised ? RAISED_BY : 0);
}
