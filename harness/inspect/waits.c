#include "inspect/waits.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "inspect/python_waits.h"

enum { FUTEX_ADDRESS, FUTEX_OPERATION, FUTEX_VALUE, FUTEX_LIMIT };
enum { CONTENDED = 2, ONCE_STAGE = 3, ONCE_IS_RUNNING = 1, ONCE_CODE_SIZE = 512, LEAST_THREAD_SIZE = 2048 };

static unsigned operation_of(const uint64_t *arguments)
{
    return (unsigned)arguments[FUTEX_OPERATION] & (unsigned)FUTEX_CMD_MASK;
}

bool waits_would_sleep(struct target *target, const uint64_t arguments[CPU_ARGUMENTS])
{
    uint32_t word;
    unsigned operation = operation_of(arguments);
    if (!target_read(target, arguments[FUTEX_ADDRESS], &word, sizeof word))
        return false;
    if (operation == FUTEX_LOCK_PI)
        return word & FUTEX_TID_MASK;
    return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
           word == (uint32_t)arguments[FUTEX_VALUE];
}

static enum activity activity_of(struct target *target, const struct cpu_state *cpu)
{
    if (!cpu->is_asleep)
        return ACTIVITY_RUNNING;
    if (cpu->call != SYS_futex || cpu->arguments[FUTEX_LIMIT])
        return ACTIVITY_TIMED;
    if (!waits_would_sleep(target, cpu->arguments))
        return ACTIVITY_RUNNING;
    return cpu->arguments[FUTEX_OPERATION] & FUTEX_PRIVATE_FLAG ? ACTIVITY_BLOCKED : ACTIVITY_OUTSIDE;
}

/* Such a thread wakes every few milliseconds to look again, so it counts whether or not it is asleep. */
static bool waits_for_gil(const struct still *still, const struct cpu_state *cpu)
{
    unsigned operation = operation_of(cpu->arguments);
    return (cpu->call == SYS_futex || cpu->call == SYS_restart_syscall) &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
           cpu->arguments[FUTEX_ADDRESS] - still->gil - GIL_CONDITION(&still->python->layout) <
               sizeof(pthread_cond_t);
}

static bool found(struct still_thread *thread, enum wait_kind wait, struct still_thread *owner)
{
    thread->wait = wait;
    thread->owner = owner;
    thread->wants_lock = wait != WAIT_JOIN && wait != WAIT_CONDITION;
    return true;
}

/* A joiner sleeps on the word in the other's structure that the kernel clears when it ends. That is its
 * number or, from glibc 2.43, a word of its own. No other sleep in there lacks the private flag. */
static bool read_join(const struct still *still, struct still_thread *thread)
{
    struct still_thread *joined = NULL;
    for (uint64_t at = CPU_HANDLE_TO_TID;
         thread->activity == ACTIVITY_OUTSIDE && !joined && at < LEAST_THREAD_SIZE; at += sizeof(int))
        joined = still_thread_of(still, thread->object - at);
    return joined && found(thread, WAIT_JOIN, joined);
}

/* By the mapping, since other files and memory may lie between the loader's code and its data. */
static bool is_in_loader(const struct still *still, uint64_t address)
{
    const struct library *loader = libraries_find(still->libraries, still->target->loader);
    list_foreach (mapping, still->target->mappings)
        if (address >= mapping->start && address < mapping->end)
            return loader && text_equals(mapping->path, loader->path);
    return false;
}

static bool read_mutex(const struct still *still, struct still_thread *thread)
{
    pthread_mutex_t mutex;
    if (!target_read(still->target, thread->object, &mutex, sizeof mutex))
        return false;
    const struct __pthread_mutex_s *is = &mutex.__data;
    bool names_owner = (is->__lock & FUTEX_TID_MASK) == is->__owner; /* it is robust, or lends its priority */
    if (is->__owner <= 0 || is->__nusers == 0 ||
        !(names_owner || (is->__lock == CONTENDED && !is->__list.__next)))
        return false;
    struct still_thread *owner = still_thread_numbered(still, is->__owner);
    return (owner ||
            native_stack_calls(&thread->native, native_stack_caller(&thread->native), WORDS("mutex"))) &&
           found(thread, is_in_loader(still, thread->object) ? WAIT_LOADER : WAIT_MUTEX, owner);
}

/* That of a FILE: a word, a count and a handle. */
static bool read_stream_lock(const struct still *still, struct still_thread *thread)
{
    struct still_thread *owner = still_thread_of(still, target_word(still->target, thread->object + 8));
    return owner && target_int(still->target, thread->object) == CONTENDED &&
           found(thread, WAIT_MUTEX, owner);
}

/* Readers are only counted, so only a writer can be named. */
static bool read_rwlock(const struct still *still, struct still_thread *thread, enum wait_kind wait)
{
    pthread_rwlock_t lock;
    bool is_behind_writer = thread->object % sizeof(uint64_t);
    thread->object -= is_behind_writer ? offsetof(pthread_rwlock_t, __data.__writers_futex)
                                       : offsetof(pthread_rwlock_t, __data.__wrphase_futex);
    bool is_read = target_read(still->target, thread->object, &lock, sizeof lock);
    return found(thread, wait, is_read ? still_thread_numbered(still, lock.__data.__cur_writer) : NULL);
}

/* The thread that runs the routine is in the same function of glibc's, and has left on its stack a handler
 * that would clear this very word. */
static bool runs_once(const struct still *still, const struct still_thread *other,
                      const struct still_thread *waiter)
{
    const struct native_frame *wait = &waiter->native.frames[0];
    bool is_inside = false;
    for (size_t at = native_stack_caller(&other->native); at < other->native.count; at++)
        is_inside |= other->native.frames[at].address - wait->address + ONCE_CODE_SIZE < 2 * ONCE_CODE_SIZE;
    AUTO(numbers) words =
        is_inside ? native_stack_words(still->target, &other->is->cpu) : (struct numbers){0};
    for (size_t i = 1; i < words.count; i++)
        if ((uint64_t)words.items[i] == waiter->object &&
            libraries_find(still->libraries, (uint64_t)words.items[i - 1]) == wait->library)
            return true;
    return false;
}

static bool read_once(const struct still *still, struct still_thread *thread)
{
    const uint64_t *arguments = thread->is->cpu.arguments;
    if (operation_of(arguments) != FUTEX_WAIT || (arguments[FUTEX_VALUE] & ONCE_STAGE) != ONCE_IS_RUNNING)
        return false;
    list_foreach (other, still->threads)
        if (runs_once(still, other, thread))
            return found(thread, WAIT_ONCE, other);
    return found(thread, WAIT_ONCE, NULL);
}

static bool read_wait(const struct still *still, struct still_thread *thread)
{
    const struct native_stack *stack = &thread->native;
    size_t caller = native_stack_caller(stack);
    thread->object = thread->is->cpu.arguments[FUTEX_ADDRESS];
    if (native_stack_calls(stack, caller, WORDS("__cxa_guard_acquire")))
        return found(thread, WAIT_GUARD, NULL);
    /* A futex of a library's own making may mean anything. */
    if (!caller || text_equals(stack->frames[0].export, "syscall"))
        return false;
    if (native_stack_calls(stack, caller, WORDS("rwlock_rdlock")))
        return read_rwlock(still, thread, WAIT_READ_LOCK);
    if (native_stack_calls(stack, caller, WORDS("rwlock_wrlock")))
        return read_rwlock(still, thread, WAIT_WRITE_LOCK);
    if (native_stack_calls(stack, caller, WORDS("pthread_cond_", "pthread_barrier_"))) {
        /* One that has been woken takes its mutex again, and sleeps in another way for that. */
        bool is_woken =
            operation_of(thread->is->cpu.arguments) != FUTEX_WAIT_BITSET && read_mutex(still, thread);
        return is_woken || found(thread, WAIT_CONDITION, NULL);
    }
    if ((uint32_t)thread->is->cpu.arguments[FUTEX_VALUE] ||
        operation_of(thread->is->cpu.arguments) == FUTEX_LOCK_PI)
        return read_join(still, thread) || read_mutex(still, thread) || read_stream_lock(still, thread) ||
               read_once(still, thread);
    thread->wait = WAIT_SEMAPHORE;
    if (thread->activity == ACTIVITY_BLOCKED && native_stack_kind(stack, caller) == MODULE_INTERPRETER)
        python_waits_read(still, thread);
    return true;
}

void waits_read(struct still *still)
{
    list_foreach (thread, still->threads) {
        thread->activity = activity_of(still->target, &thread->is->cpu);
        if (waits_for_gil(still, &thread->is->cpu)) {
            thread->wait = WAIT_GIL;
            thread->owner = still->gil_holder;
        } else if (thread->activity == ACTIVITY_BLOCKED || thread->activity == ACTIVITY_OUTSIDE) {
            read_wait(still, thread);
        }
    }
}
