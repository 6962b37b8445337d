#include "probe/roles/helpers.h"

#include <string.h>

#include "probe/base/libc.h"
#include "probe/features/fault.h"
#include "probe/features/schedule.h"
#include "probe/hooks/guard.h"
#include "probe/hooks/threads.h"
#include "util/seeds.h"

enum { CHURN_BLOCKS = 8192, CHURN_BATCH = 2048, SMALL_BLOCK = 256, LARGE_BLOCK = 8192 };

struct helper {
    enum thread_role role;
    int index, seat;
    void (*run)(const struct helper *helper);
    pthread_t thread;
};

static struct helper helpers[2 * MAX_ROLE_THREADS];
static uint32_t started, ready, go, stop;

static void begin(const struct helper *helper)
{
    ADD(ready, 1);
    futex_wake(&ready);
    while (!LOAD(go))
        futex_wait(&go, 0, 0);
    if (helper->seat >= 0)
        schedule_enter(helper->seat);
}

/* Blocks are written to, so that one which is handed out twice damages a free list, as real data would. */
static void churn_batch(const struct python_allocator *allocator, void **blocks, size_t count, size_t largest)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t random = random_next(&self.random);
        size_t at = random % CHURN_BLOCKS, size = 2 + (random >> 32) % (largest - 1);
        allocator->free(allocator->context, blocks[at]);
        blocks[at] = allocator->malloc(allocator->context, size);
        if (blocks[at])
            memset(blocks[at], 0xa5, size < SMALL_BLOCK ? size : SMALL_BLOCK);
    }
}

/* An unchanged program has work of its own to get through. */
static double churn_rest(void)
{
    return probe.instructions.program ? 2e-3 : 10e-6;
}

static void churn_python(const struct helper *helper)
{
    void *blocks[CHURN_BLOCKS] = {0};
    const struct python_allocator *allocator = guard_object_allocator();
    int ensured = py.PyGILState_Ensure();
    thread_state *state = py.PyEval_SaveThread();
    begin(helper);
    size_t batch = probe.instructions.schedule == SCHEDULE_SERIAL ? CHURN_BATCH / 32 : CHURN_BATCH;
    while (!LOAD(stop)) {
        py.PyEval_RestoreThread(state);
        churn_batch(allocator, blocks, batch, SMALL_BLOCK);
        py.PyEval_SaveThread();
        schedule_pause(churn_rest());
    }
    py.PyEval_RestoreThread(state);
    for (size_t i = 0; i < CHURN_BLOCKS; i++)
        allocator->free(allocator->context, blocks[i]);
    py.PyGILState_Release(ensured);
}

static void *plain_malloc(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void plain_free(void *context, void *block)
{
    (void)context;
    free(block);
}

static void churn_malloc(const struct helper *helper)
{
    static const struct python_allocator allocator = {.malloc = plain_malloc, .free = plain_free};
    void *blocks[CHURN_BLOCKS] = {0};
    begin(helper);
    while (!LOAD(stop)) {
        churn_batch(&allocator, blocks, CHURN_BATCH / 4,
                    random_below(&self.random, 8) ? SMALL_BLOCK : LARGE_BLOCK);
        schedule_pause(churn_rest());
    }
    for (size_t i = 0; i < CHURN_BLOCKS; i++)
        free(blocks[i]);
}

static void make_memory_scarce(const struct helper *helper)
{
    begin(helper);
    while (!LOAD(stop)) {
        fault_make_scarce(true);
        schedule_pause(random_share(&self.random) * 2e-3);
        fault_make_scarce(false);
        /* From under a millisecond to tens of them, so that steps of any length see both states. */
        for (uint64_t rests = 1ULL << random_below(&self.random, 6); rests > 0 && !LOAD(stop); rests--)
            schedule_pause(random_share(&self.random) * 2e-3);
    }
}

static bool churns_python(int index)
{
    return probe.instructions.churn_python && (!probe.instructions.churn_malloc || index % 2 == 0);
}

int helpers_seats(void)
{
    int seats = probe.instructions.oom_threads;
    for (int i = 0; i < probe.instructions.churn_threads; i++)
        seats += churns_python(i);
    return seats;
}

static void *run_helper(void *argument)
{
    const struct helper *helper = argument;
    /* A program's signals belong to its own threads. */
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, DUMP_SIGNAL);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_setname_np(pthread_self(), HELPER_NAME);
    threads_take_role(helper->role, helper->index);
    helper->run(helper);
    schedule_leave();
    return NULL;
}

static void start(struct helper helper)
{
    helpers[started] = helper;
    if (pthread_create(&helpers[started].thread, NULL, run_helper, &helpers[started]) == 0)
        started++;
}

void helpers_start(void)
{
    int seat = probe.instructions.inference_threads;
    for (int i = 0; i < probe.instructions.churn_threads; i++)
        start(churns_python(i) ? (struct helper){ROLE_CHURN, i, seat++, churn_python, 0}
                               : (struct helper){ROLE_CHURN, i, -1, churn_malloc, 0});
    for (int i = 0; i < probe.instructions.oom_threads; i++)
        start((struct helper){ROLE_OOM, i, seat++, make_memory_scarce, 0});
    for (uint32_t count; (count = LOAD(ready)) < started;)
        futex_wait(&ready, count, 0);
}

void helpers_go(void)
{
    STORE(go, 1);
    futex_wake(&go);
}

void helpers_stop(void)
{
    STORE(stop, 1);
    for (uint32_t i = 0; i < started; i++)
        pthread_join(helpers[i].thread, NULL);
}
