#include "probe/audit/borrowed.h"

#include "probe/audit/calls.h"
#include "probe/features/lines.h"
#include "probe/recording/evidence.h"
#include "util/seeds.h"

enum { NEAR_OBJECTS = 128, HOPS = 2, FAST_ARGUMENTS = 16 };

/* A call's arguments and what they hold, each with the number of ways in which they do. */
static struct near {
    struct held {
        object *value;
        int32_t count, holders;
    } items[NEAR_OBJECTS];
    size_t count;
} before[CALL_DEPTH];

static struct held *find(struct near *near, const object *value)
{
    for (size_t i = 0; i < near->count; i++)
        if (near->items[i].value == value)
            return &near->items[i];
    return NULL;
}

static void add(struct near *near, object *value)
{
    struct held *held = value && objects_count(value) ? find(near, value) : NULL;
    if (held)
        held->holders++;
    else if (value && objects_count(value) && near->count < NEAR_OBJECTS)
        near->items[near->count++] = (struct held){value, .holders = 1};
}

static void add_contents(struct near *near, object *value)
{
    OWNED object *type = py.PyObject_Type(value);
    if (type == py.PyModule_Type || type == py.PyFunction_Type || py.PyType_IsSubtype(type, py.PyType_Type))
        return;
    OWNED object *referents = objects_referents(value);
    ssize_t count = referents ? py.PySequence_Size(referents) : 0;
    for (ssize_t i = 0; i < count && i < NEAR_OBJECTS; i++)
        add(near, py.PyList_GetItem(referents, i));
    /* Many a native type has nothing to tell the collector. */
    size_t size =
        count || modules_kind_at((uintptr_t)type) == MODULE_INTERPRETER ? 0 : objects_basic_size(value);
    for (size_t offset = objects_header_size(); offset + sizeof value <= size; offset += sizeof value)
        add(near, objects_at(*(const uintptr_t *)((const char *)value + offset)));
}

struct fast_call {
    struct near *near;
    const uintptr_t *arguments;
    size_t count;
};

static void add_fast_arguments(void *argument)
{
    const struct fast_call *fast = argument;
    for (size_t i = 0; i < fast->count; i++)
        add(fast->near, objects_at(fast->arguments[i]));
}

static void gather(struct near *near, const struct native_call *call)
{
    near->count = 0;
    add(near, objects_at(call->arguments[0]));
    if (objects_at(call->arguments[1]))
        add(near, (object *)call->arguments[1]);
    else if (call->arguments[1] && call->arguments[2] <= FAST_ARGUMENTS)
        stack_protect(add_fast_arguments,
                      &(struct fast_call){near, (const uintptr_t *)call->arguments[1], call->arguments[2]});
    for (size_t hop = 0, at = 0; hop < HOPS; hop++)
        for (size_t end = near->count; at < end; at++)
            add_contents(near, near->items[at].value);
}

/* Each is kept alive through the call, since to make up for it afterwards would be too late. */
static bool enter(const struct native_call *call)
{
    struct near *near = &before[call->depth];
    near->count = 0;
    if (call->sort == CALL_METHOD && !py.PyErr_Occurred())
        gather(near, call);
    for (size_t i = 0; i < near->count; i++) {
        py.Py_IncRef(near->items[i].value);
        near->items[i].count = objects_count(near->items[i].value);
    }
    return false;
}

static void record(const struct native_call *call, object *value, bool is_result)
{
    static struct tally seen[MAX_SEEN];
    if (!tally_first_time(seen, hash_mix(0, call->entry), LIMIT_SEEN))
        return;
    char python_stack[MAX_PYTHON_STACK];
    OWNED_TEXT char *type = python_type_name(value);
    lines_spell(call->line, python_stack, sizeof python_stack);
    evidence_write(RECORD_BORROWED, .as.borrowed.is_result = is_result,
                   .stack = &(struct stack){.count = 1, .frames = {call->entry}},
                   .python_stack = python_stack, .texts = TEXTS(type));
}

static void leave(const struct native_call *call, uintptr_t result)
{
    static struct near after;
    struct near *near = &before[call->depth];
    struct python_exception raised;
    py.PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
    if (near->count)
        gather(&after, call);
    size_t balanced = 0;
    for (size_t i = 0; i < near->count; i++) {
        const struct held *held = &near->items[i], *still = find(&after, held->value);
        bool is_result = (uintptr_t)held->value == result;
        if (still && still->holders >= held->holders && objects_count(held->value) < held->count + is_result)
            record(call, held->value, is_result);
        else
            near->items[balanced++] = *held;
    }
    /* Only now, since this may free some, and so change the counts of others. */
    while (balanced)
        py.Py_DecRef(near->items[--balanced].value);
    py.PyErr_Restore(raised.type, raised.value, raised.traceback);
}

void borrowed_begin(void)
{
    static const struct call_observer observer = {enter, leave, .step = NULL};
    struct census census = {0};
    objects_learn_types();
    python_discard(python_call_in("gc", "unfreeze", "()"));
    census_take(&census);
    calls_find_entries(&census);
    census_free(&census);
    calls_observe(&observer);
}
