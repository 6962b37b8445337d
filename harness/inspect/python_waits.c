#include "inspect/python_waits.h"

enum { WORD = sizeof(uint64_t), LOCK_WORDS = 3, NEAR_STACK_WORDS = 256 };
/* From 3.13 a thread parks on a semaphore on its own stack, just after the address of the byte that it wants.
 */
enum { PARKED_ON_EVENT = 2, PARKED_ON_MUTEX = 3, HANDLE_BEFORE_EVENT = 25 };

static bool is_in_threading(const struct still_thread *thread, const char *const *functions)
{
    const struct python_frame *frame = innermost(thread->python.frames);
    return frame && g_str_has_suffix(frame->file, "/threading.py") &&
           g_strv_contains(functions, frame->function);
}

static bool is_made_of(const struct python *python, uint64_t object, uint64_t semaphore)
{
    /* An object that has been freed begins with a pointer, or with 0, in place of its count. */
    uint64_t count = target_word(python->target, object);
    return (python->layout.is_free_threaded || (count && count <= UINT32_MAX)) &&
           target_word(python->target, object + python->layout.object_size) == semaphore;
}

/* The method that waits still needs its object, so that is in a register or near the top of the stack. */
static uint64_t find_object(const struct still *still, const struct still_thread *thread)
{
    const struct cpu_state *cpu = &thread->is->cpu;
    uint64_t words[CPU_REGISTERS + NEAR_STACK_WORDS] = {0};
    memcpy(words, cpu->registers, sizeof cpu->registers);
    target_read_some(still->target, cpu->registers[CPU_STACK_POINTER], words + CPU_REGISTERS,
                     NEAR_STACK_WORDS * WORD);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i] % WORD == 0 && is_made_of(still->python, words[i], thread->object) &&
            (python_is_a(still->python, words[i], "_thread.lock") ||
             python_is_a(still->python, words[i], "_thread.RLock") ||
             python_is_a(still->python, words[i], "_queue.SimpleQueue")))
            return words[i];
    return 0;
}

static struct still_thread *find_recorded_owner(const struct still *still, uint64_t rlock)
{
    struct still_thread *owner = NULL;
    for (uint64_t i = 0; !owner && i < LOCK_WORDS; i++)
        owner = still_thread_of(
            still, target_word(still->target, rlock + still->python->layout.object_size + i * WORD));
    return owner;
}

/* Where two are inside it, one has let go by other means, as Condition.wait does. */
static struct still_thread *find_thread_inside(const struct still *still, uint64_t lock)
{
    struct still_thread *inside = NULL;
    list_foreach (thread, still->threads) {
        list_foreach (entered, thread->python.entered) {
            if ((uint64_t)entered == lock && inside)
                return NULL;
            inside = (uint64_t)entered == lock ? thread : inside;
        }
    }
    return inside && !is_in_threading(inside, WORDS("wait", "_acquire_restore")) ? inside : NULL;
}

static void read_plain_lock(const struct still *still, struct still_thread *thread)
{
    list_foreach (other, still->threads) {
        if (other->sentinel == thread->object) {
            thread->wait = WAIT_PYTHON_JOIN;
            thread->owner = other;
            return;
        }
    }
    thread->wants_lock = thread->is_python_lock = true;
    thread->owner = thread->python.is_entering ? find_thread_inside(still, thread->object) : NULL;
    thread->wait = thread->owner ? WAIT_PYTHON_LOCK : WAIT_SEMAPHORE;
}

static void read_lock(const struct still *still, struct still_thread *thread, uint64_t object,
                      enum wait_kind bare)
{
    if (python_is_a(still->python, object, "_thread.RLock")) {
        thread->wait = WAIT_PYTHON_RLOCK;
        thread->object = object;
        thread->owner = find_recorded_owner(still, object);
        thread->wants_lock = thread->is_python_lock = true;
    } else if (is_in_threading(thread, WORDS("wait")) ||
               python_is_a(still->python, object, "_queue.SimpleQueue")) {
        thread->wait = WAIT_CONDITION;
    } else if (python_is_a(still->python, object, "_thread.lock")) {
        thread->object = object;
        read_plain_lock(still, thread);
    } else {
        thread->wait = bare;
        thread->wants_lock = true;
    }
}

void python_waits_read(const struct still *still, struct still_thread *thread)
{
    const struct layout *layout = &still->python->layout;
    uint64_t above_top = thread->object - thread->is->cpu.registers[CPU_STACK_POINTER];
    if (layout->minor < 13 || above_top >= NEAR_STACK_WORDS * WORD) {
        read_lock(still, thread, find_object(still, thread), WAIT_SEMAPHORE);
        return;
    }
    uint8_t byte = 0;
    thread->object = target_word(still->target, thread->object - WORD);
    target_read(still->target, thread->object, &byte, 1);
    if (byte == PARKED_ON_MUTEX) {
        read_lock(still, thread, thread->object - layout->object_size, WAIT_PYMUTEX);
        return;
    }
    if (byte == PARKED_ON_EVENT && is_in_threading(thread, WORDS("join", "_shutdown")))
        thread->owner =
            still_thread_of(still, target_word(still->target, thread->object - HANDLE_BEFORE_EVENT));
    thread->wait = thread->owner ? WAIT_PYTHON_JOIN : WAIT_CONDITION;
}
