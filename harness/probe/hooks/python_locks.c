/* The hooks go into the types' tables of methods. So they serve whatever a lock is made of, and methods that
 * were bound earlier, and Python code can't tell that they are there. */
#include "probe/hooks/python_locks.h"

#include "probe/base/python.h"
#include "probe/locks/locks.h"
#include "probe/recording/owners.h"
#include "probe/recording/slots.h"

/* No way to call a method has more arguments, and a hook passes on those that it does not know. */
#define PARAMETERS object *target, object *first, object *second, object *third
#define CALL_ORIGINAL(hook) originals[hook].function(target, first, second, third)
typedef object *method_function(PARAMETERS);

enum { TAKES_TUPLE = 1, TAKES_NOTHING = 4, CODE_CAN_BE_SUSPENDED = 0x20 | 0x80 | 0x200 };

enum hook {
    LOCK_ENTER,
    LOCK_EXIT,
    LOCK_ACQUIRE,
    LOCK_ACQUIRE_LOCK,
    LOCK_RELEASE,
    LOCK_RELEASE_LOCK,
    RLOCK_ENTER,
    RLOCK_EXIT,
    RLOCK_ACQUIRE,
    RLOCK_RELEASE,
    RLOCK_RESTORE,
    RLOCK_SAVE,
    SET_SENTINEL,
    HANDLE_JOIN,
    HOOK_COUNT,
};

static struct {
    method_function *function;
    int flags;
} originals[HOOK_COUNT];

/* What the call that this thread is in would wait for. */
static _Thread_local struct wanted {
    enum wait_kind kind;
    const void *object;
    uint32_t wait_number;
} wanted;

bool python_locks_begin_wait(void)
{
    if (wanted.kind == WAIT_NONE)
        return false;
    /* After a signal's handler has run, it is still the same wait. */
    struct thread_slot *slot = slots_own();
    if (wanted.wait_number)
        slot->wait_number = wanted.wait_number - 1;
    slots_begin_wait(wanted.kind, wanted.object, 0);
    wanted.wait_number = slot->wait_number;
    return true;
}

void python_locks_expect(enum wait_kind kind, const void *lock)
{
    wanted = (struct wanted){.kind = kind, .object = lock};
}

/* A call with a time limit can also sleep without one, for a moment, on the interpreter's own locks. */
static bool has_no_limit(enum hook hook, object *arguments, object *keywords, object *fast_keywords)
{
    static const char *const names[] = {"blocking", "timeout", NULL};
    int flags = originals[hook].flags;
    if (flags == TAKES_NOTHING || hook == RLOCK_RESTORE)
        return true;
    /* A fast call has the count of its arguments in the place of the keywords. */
    if (!(flags & TAKES_TUPLE))
        return !keywords && !fast_keywords;
    ssize_t count = py.PySequence_Size(arguments);
    if (hook == HANDLE_JOIN)
        return count == 0 || py.PyTuple_GetItem(arguments, 0) == py._Py_NoneStruct;
    if (count < 2 && !keywords)
        return true;
    object *blocking;
    double timeout = -1;
    if (!py.PyArg_ParseTupleAndKeywords(arguments, keywords, "|Od", names, &blocking, &timeout))
        py.PyErr_Clear();
    return timeout < 0;
}

static object *call_wanting(enum hook hook, enum wait_kind kind, const void *awaited, PARAMETERS)
{
    struct wanted outer = wanted;
    wanted = (struct wanted){.kind = has_no_limit(hook, first, second, third) ? kind : WAIT_NONE,
                             .object = awaited};
    /* Arguments may ask for a mere try. */
    if (locks_following && (hook == LOCK_ENTER || hook == RLOCK_ENTER))
        locks_want(kind, target, 0);
    object *result = CALL_ORIGINAL(hook);
    wanted = outer;
    return result;
}

static bool succeeded(const object *result)
{
    return result && result != py._Py_FalseStruct;
}

/* Another thread may resume a generator or a coroutine, or call the __exit__ that goes with a spelt-out
 * __enter__, as of an ExitStack that was handed to it. */
static bool keeps_to_one_thread(object *code)
{
    OWNED object *flags = python_attribute(code, "co_flags");
    OWNED object *attributes = flags ? python_attribute(code, "co_names") : NULL;
    /* From 3.15 contextlib looks it up by a string. */
    OWNED object *constants = attributes ? python_attribute(code, "co_consts") : NULL;
    OWNED object *names = constants ? python_call(attributes, "__add__", "(O)", constants) : NULL;
    OWNED object *count = python_call(names, "count", "(s)", "__enter__");
    if (!count)
        py.PyErr_Clear();
    return count && !py.PyObject_IsTrue(count) && !(py.PyLong_AsLongLong(flags) & CODE_CAN_BE_SUSPENDED);
}

static bool caller_keeps_to_one_thread(void)
{
    /* Each is the address of some code, with the answer in its lowest bit. */
    static uintptr_t answers[509];
    bool was_immune = self.immune;
    self.immune = true;
    object *frame = py.PyEval_GetFrame();
    OWNED object *code = frame && py.frame_code ? py.frame_code(frame) : python_optional(frame, "f_code");
    uintptr_t address = (uintptr_t)code, answer = LOAD(answers[address % COUNT_OF(answers)]);
    if (answer >> 1 != address >> 1) {
        answer = address | (code && keeps_to_one_thread(code));
        STORE(answers[address % COUNT_OF(answers)], answer);
    }
    self.immune = was_immune;
    return answer & 1;
}

static object *take_lock(enum hook hook, PARAMETERS)
{
    bool scoped = hook == LOCK_ENTER && caller_keeps_to_one_thread();
    /* Up to 3.12, a join is a bare acquire of the thread's sentinel. */
    enum wait_kind kind = hook == LOCK_ENTER ? WAIT_PYTHON_LOCK : WAIT_PYTHON_JOIN;
    object *result = call_wanting(hook, kind, target, target, first, second, third);
    /* An RLock that was freed while held may have had this address. */
    if (succeeded(result))
        owners_clear(target);
    if (succeeded(result) && scoped)
        owners_add(target);
    if (succeeded(result) && scoped && locks_following)
        locks_take(WAIT_PYTHON_LOCK, target, 0);
    return result;
}

static object *release_lock(enum hook hook, PARAMETERS)
{
    if (locks_following)
        locks_release(target);
    owners_clear(target);
    if (slots_own()->sentinel == (uintptr_t)target)
        slots_own()->sentinel = 0;
    return CALL_ORIGINAL(hook);
}

static object *take_rlock(enum hook hook, PARAMETERS)
{
    object *result = call_wanting(hook, WAIT_PYTHON_RLOCK, target, target, first, second, third);
    if (succeeded(result))
        owners_add(target);
    if (succeeded(result) && locks_following)
        locks_take(WAIT_PYTHON_RLOCK, target, 0);
    return result;
}

static object *release_rlock(enum hook hook, PARAMETERS)
{
    if (locks_following)
        locks_release(target);
    if (hook == RLOCK_SAVE)
        owners_clear(target);
    else
        owners_drop(target);
    return CALL_ORIGINAL(hook);
}

static object *set_sentinel(enum hook hook, PARAMETERS)
{
    object *lock = CALL_ORIGINAL(hook);
    slots_own()->sentinel = (uintptr_t)lock;
    return lock;
}

static object *join_handle(enum hook hook, PARAMETERS)
{
    bool was_immune = self.immune;
    self.immune = true;
    OWNED object *ident = python_optional(target, "ident");
    self.immune = was_immune;
    return call_wanting(hook, WAIT_PYTHON_JOIN, ident ? py.PyLong_AsVoidPtr(ident) : NULL, target, first,
                        second, third);
}

/* A row is the hook, what in _thread makes an object with the method, its name, and what stands in for it. */
#define HOOKS(ROW)                                                                                           \
    ROW(LOCK_ENTER, "allocate_lock", "__enter__", take_lock)                                                 \
    ROW(LOCK_EXIT, "allocate_lock", "__exit__", release_lock)                                                \
    ROW(LOCK_ACQUIRE, "allocate_lock", "acquire", take_lock)                                                 \
    ROW(LOCK_ACQUIRE_LOCK, "allocate_lock", "acquire_lock", take_lock)                                       \
    ROW(LOCK_RELEASE, "allocate_lock", "release", release_lock)                                              \
    ROW(LOCK_RELEASE_LOCK, "allocate_lock", "release_lock", release_lock)                                    \
    ROW(RLOCK_ENTER, "RLock", "__enter__", take_rlock)                                                       \
    ROW(RLOCK_EXIT, "RLock", "__exit__", release_rlock)                                                      \
    ROW(RLOCK_ACQUIRE, "RLock", "acquire", take_rlock)                                                       \
    ROW(RLOCK_RELEASE, "RLock", "release", release_rlock)                                                    \
    ROW(RLOCK_RESTORE, "RLock", "_acquire_restore", take_rlock)                                              \
    ROW(RLOCK_SAVE, "RLock", "_release_save", release_rlock)                                                 \
    ROW(SET_SENTINEL, NULL, "_set_sentinel", set_sentinel)                                                   \
    ROW(HANDLE_JOIN, "_ThreadHandle", "join", join_handle)

#define DEFINE_HOOK(hook, maker, name, action)                                                               \
    static object *on_##hook(PARAMETERS)                                                                     \
    {                                                                                                        \
        return action(hook, target, first, second, third);                                                   \
    }
HOOKS(DEFINE_HOOK)

/* A built-in function's first member, after the header of every object, is its row of the table. */
static struct python_method *row_of(object *function)
{
    OWNED object *type = py.PyObject_Type(function);
    OWNED object *header = python_optional(py.PyBaseObject_Type, "__basicsize__");
    if (type != py.PyCFunction_Type || !header)
        return NULL;
    return *(struct python_method **)((char *)function + py.PyLong_AsLongLong(header));
}

bool python_locks_can_be_hooked(void)
{
    static struct python_method own = {"own", NULL, PYTHON_TAKES_KEYWORDS, NULL};
    OWNED object *function = py.PyCFunction_NewEx(&own, NULL, NULL);
    OWNED object *lock = python_call_in("_thread", "allocate_lock", "()");
    OWNED object *enter = python_optional(lock, "__enter__");
    return function && enter && row_of(function) == &own && row_of(enter);
}

/* Each version lacks some of the methods. */
static void install(enum hook hook, const char *maker, const char *name, method_function *stand_in)
{
    OWNED object *owner =
        maker ? python_call_in("_thread", maker, "()") : py.PyImport_ImportModule("_thread");
    OWNED object *function = python_optional(owner, name);
    struct python_method *row = function ? row_of(function) : NULL;
    if (!row)
        return;
    originals[hook].function = (method_function *)(void (*)(void))row->function;
    originals[hook].flags = row->flags;
    STORE(row->function, (__typeof__(row->function))(void (*)(void))stand_in);
}

void python_locks_install(void)
{
#define INSTALL_HOOK(hook, maker, name, action) install(hook, maker, name, on_##hook);
    if (python_doubts(DOUBT_FUNCTIONS))
        return;
    HOOKS(INSTALL_HOOK)
}
