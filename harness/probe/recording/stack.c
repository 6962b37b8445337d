#include "probe/recording/stack.h"

#include <unwind.h>

#include "probe/base/cpu.h"
#include "probe/base/python.h"
#include "util/clock.h"
#include "util/seeds.h"

#define ALL_THREADS_SIGNAL (DUMP_SIGNAL - 1)

#define TURN_PATIENCE 0.2

static void (*faulthandler_dump)(int);
static bool dumping;
static _Thread_local struct collected {
    char *text;
    size_t used, capacity;
} collected;

void stack_protect(void (*action)(void *), void *argument)
{
    sigjmp_buf escape, *outer = self.escape;
    if (sigsetjmp(escape, 0) == 0) {
        self.escape = &escape;
        action(argument);
    }
    self.escape = outer;
}

struct walk {
    struct stack stack;
    size_t limit;
    bool in_handler, outermost, wants_base;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct walk *walk = argument;
    struct stack *stack = &walk->stack;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (interrupted && (walk->in_handler || walk->outermost)) {
        walk->in_handler = false;
        stack->count = 0;
    }
    if (!address || stack->count == walk->limit)
        return _URC_END_OF_STACK;
    stack->last_pointer = _Unwind_GetCFA(context);
    /* Past a signal's frame, the unwinder knows every register. */
    if (walk->wants_base && !walk->in_handler)
        stack->last_base = _Unwind_GetGR(context, CPU_BASE_COLUMN);
    if (!walk->in_handler && (stack->count || interrupted || modules_kind_at(address) != MODULE_PROBE))
        stack->frames[stack->count++] = address - !interrupted;
    return _URC_NO_REASON;
}

static void unwind(void *walk)
{
    _Unwind_Backtrace(visit_frame, walk);
}

static struct stack capture(struct walk *walk)
{
    self.busy++;
    stack_protect(unwind, walk);
    self.busy--;
    return walk->stack;
}

struct stack stack_capture(size_t limit)
{
    return capture(&(struct walk){.limit = limit});
}

struct stack stack_capture_interrupted(bool outermost)
{
    return capture(
        &(struct walk){.limit = MAX_FRAMES, .in_handler = true, .outermost = outermost, .wants_base = true});
}

void stack_save(uintptr_t *frames, size_t limit)
{
    struct stack stack = stack_capture(limit);
    for (size_t i = 0; i < stack.count; i++)
        frames[i] = modules_pin(stack.frames[i]);
}

struct stack stack_of_saved(const uintptr_t *frames, size_t limit)
{
    struct stack stack = {0};
    for (; stack.count < limit && frames[stack.count]; stack.count++)
        stack.frames[stack.count] = frames[stack.count];
    return stack;
}

uint64_t stack_hash(const struct stack *stack)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < stack->count; i++)
        hash = hash_mix(hash, stack->frames[i]);
    return hash;
}

ssize_t stack_collect(const void *data, size_t size)
{
    if (collected.text && collected.used + size < collected.capacity) {
        memcpy(collected.text + collected.used, data, size);
        collected.used += size;
    } else {
        collected.capacity = 0;
    }
    return (ssize_t)size;
}

/* Registers a handler with faulthandler only to learn its address, and puts ours back. */
static void borrow_handler(int signal_number, int all_threads)
{
    struct sigaction ours, theirs;
    sigaction(signal_number, NULL, &ours);
    python_discard(python_call_in("faulthandler", "register", "(iii)", signal_number, PYTHON_STACK_DESCRIPTOR,
                                  all_threads));
    sigaction(signal_number, &ours, &theirs);
    if (theirs.sa_handler != ours.sa_handler)
        faulthandler_dump = theirs.sa_handler;
}

void stack_prepare_python(void)
{
    stack_t ours;
    sigaltstack(NULL, &ours);
    borrow_handler(DUMP_SIGNAL, 0);
    borrow_handler(ALL_THREADS_SIGNAL, 1);
    /* faulthandler's own signal stack is too small to unwind on. */
    sigaltstack(&ours, NULL);
}

static void dump_python(void *signal_number)
{
    faulthandler_dump(*(int *)signal_number);
}

static void collect(int signal_number, char *text, size_t capacity)
{
    /* faulthandler writes nothing for a thread that calls while another is inside it. The wait has a limit,
     * since that other may have been stopped there, or left behind by a fork. */
    double deadline = clock_seconds() + TURN_PATIENCE;
    while (EXCHANGE(dumping, true) && clock_seconds() < deadline)
        clock_sleep(50e-6);
    collected = (struct collected){.text = text, .capacity = capacity};
    if (faulthandler_dump)
        stack_protect(dump_python, &signal_number);
    /* A frame that did not fit whole would name the wrong function. */
    char *line_end = memrchr(text, '\n', collected.used);
    *(line_end ? line_end + 1 : text) = '\0';
    collected.text = NULL;
    STORE(dumping, false);
}

void stack_python_of_all(char *text, size_t capacity)
{
    collect(ALL_THREADS_SIGNAL, text, capacity);
}

void stack_python(char *text, size_t capacity, bool borrow)
{
    collect(DUMP_SIGNAL, text, capacity);
    if (borrow && !strstr(text, "File \""))
        stack_python_of_all(text, capacity);
}
