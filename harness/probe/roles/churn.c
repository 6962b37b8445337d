/* churn.c: threads that keep an allocator busy, so that unguarded calls collide with them. */
#include "probe/features/token.h"
#include "probe/hooks/guard.h"
#include "probe/roles/roles.h"
#include "util/seeds.h"

enum { CHURN_BLOCKS = 8192, CHURN_BATCH = 2048, SMALL_BLOCK = 256, LARGE_BLOCK = 8192 };

/* Blocks are written to, so that one which is handed out twice damages a free list, as real data would. */
static void churn_batch(const struct python_allocator *allocator, void **blocks, size_t count, size_t largest)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses blocks that are stored at random places. */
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

/* The guard needs no collision to see an unlocked call, and a program stands still during Python's batch. */
static unsigned churn_thinning(void)
{
    return probe.instructions.program && probe.instructions.guard ? 16 : 1;
}

static void churn_python(const struct worker *worker)
{
    void *blocks[CHURN_BLOCKS] = {0};
    const struct python_allocator *allocator = guard_object_allocator();
    int ensured = py.PyGILState_Ensure();
    thread_state *state = py.PyEval_SaveThread();
    role_await_steps(worker);
    size_t batch = CHURN_BATCH / (probe.instructions.schedule == SCHEDULE_SERIAL ? 32 : churn_thinning());
    while (!LOAD(gates.steps_over)) {
        py.PyEval_RestoreThread(state);
        churn_batch(allocator, blocks, batch, SMALL_BLOCK);
        py.PyEval_SaveThread();
        token_rest(churn_rest());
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

static void churn_malloc(const struct worker *worker)
{
    static const struct python_allocator allocator = {.malloc = plain_malloc, .free = plain_free};
    void *blocks[CHURN_BLOCKS] = {0};
    role_await_steps(worker);
    while (!LOAD(gates.steps_over)) {
        churn_batch(&allocator, blocks, CHURN_BATCH / 4,
                    random_below(&self.random, 8) ? SMALL_BLOCK : LARGE_BLOCK);
        token_rest(churn_rest() * churn_thinning());
    }
    for (size_t i = 0; i < CHURN_BLOCKS; i++)
        free(blocks[i]);
}

static bool churns_python(int index)
{
    return probe.instructions.churn_python && (!probe.instructions.churn_malloc || index % 2 == 0);
}

static void churn(const struct worker *worker)
{
    if (churns_python(worker->index))
        churn_python(worker);
    else
        churn_malloc(worker);
}

static int count(void)
{
    return probe.instructions.churn_threads;
}

const struct role churn_role = {count, churns_python, churn};
