#include "probe/entry/checkup.h"

#include "probe/audit/objects.h"
#include "probe/hooks/python_locks.h"
#include "probe/recording/stack.h"

static bool is_newer(void)
{
    object *version = py.PySys_GetObject("version_info");
    OWNED object *minor = version ? py.PySequence_GetItem(version, 1) : NULL;
    return minor && py.PyLong_AsLongLong(minor) > NEWEST_PYTHON;
}

static struct python_allocator usual;
static bool has_allocated;

static void *note_malloc(void *context, size_t size)
{
    has_allocated = true;
    return usual.malloc(context, size);
}

static bool objects_use_allocator(void)
{
    py.PyMem_GetAllocator(PYTHON_DOMAIN_OBJECT, &usual);
    struct python_allocator noting = usual;
    noting.malloc = note_malloc;
    py.PyMem_SetAllocator(PYTHON_DOMAIN_OBJECT, &noting);
    python_discard(python_build("y", "too long to be kept ready"));
    py.PyMem_SetAllocator(PYTHON_DOMAIN_OBJECT, &usual);
    return has_allocated;
}

static object *look_at_stack(UNUSED object *bound, UNUSED object *arguments, UNUSED object *keywords)
{
    char stack[MAX_PYTHON_STACK];
    stack_python(stack, sizeof stack, false);
    return python_build("i", strstr(stack, "File \"<string>\", line 1 in <module>\n") != NULL);
}

static bool stacks_can_be_read(void)
{
    static struct python_method method = {"look", look_at_stack, PYTHON_TAKES_KEYWORDS, NULL};
    OWNED object *seen = python_call_in("builtins", "eval", "(s{sN})", "look()", "look",
                                        py.PyCFunction_NewEx(&method, NULL, NULL));
    return seen && py.PyObject_IsTrue(seen) == 1;
}

void checkup_python(void)
{
    static bool (*const checks[DOUBT_COUNT])(void) = {[DOUBT_OBJECTS] = objects_are_as_assumed,
                                                      [DOUBT_FUNCTIONS] = python_locks_can_be_hooked,
                                                      [DOUBT_ALLOCATOR] = objects_use_allocator,
                                                      [DOUBT_STACKS] = stacks_can_be_read};
    bool is_in_doubt = is_newer();
    for (enum doubt doubt = 0; is_in_doubt && doubt < DOUBT_COUNT; doubt++) {
        if (!checks[doubt] || !checks[doubt]())
            py.doubts |= 1U << doubt;
        py.PyErr_Clear();
    }
    py.PyErr_Clear();
    probe.state->header.doubts = py.doubts;
}
