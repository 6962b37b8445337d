/* fork.c: the first thread forks between its steps, as multiprocessing would, while any others are in theirs.
 * The child takes a step, and then the parent does. */
#include <sys/wait.h>

#include "probe/features/driver.h"
#include "probe/locks/holdings.h"
#include "probe/locks/locks.h"
#include "probe/provoke/provocation.h"
#include "probe/recording/evidence.h"
#include "probe/recording/slots.h"
#include "util/clock.h"
#include "util/seeds.h"

enum { MOST_FORKS = 16, LEAST_FORKS = 3 };
/* The others rest after this, so that a fork which never returns is seen to make no progress. */
#define LONGEST_ROUND 1.0

static struct {
    uint32_t rounds, steps_begun;
    bool is_open, is_over;
    double opened_at;
} others;

/* As they were just before the fork. */
static struct {
    struct thread_slot slots[MAX_SLOTS];
    size_t count;
    char python_stacks[16 * MAX_PYTHON_STACK];
} threads;

static void begin(void)
{
    others = (__typeof__(others)){0};
    if (holdings_reset())
        locks_follow(FOLLOW_HOLDERS);
}

static void end(void)
{
    locks_follow(FOLLOW_NOTHING);
}

static void list_threads(void)
{
    threads.count = 0;
    for (uint32_t i = 0; i < probe.state->header.slot_count; i++) {
        const struct thread_slot *slot = &probe.state->slots[i];
        if (LOAD(slot->tid) && slot != self.slot &&
            (slot->role == ROLE_LIBRARY || slot->role == ROLE_INFERENCE))
            threads.slots[threads.count++] = *slot;
    }
    stack_python_of_all(threads.python_stacks, sizeof threads.python_stacks);
}

static void record_left_behind(void)
{
    for (const struct thread_slot *slot = threads.slots; slot < threads.slots + threads.count; slot++) {
        char heading[32], python_stack[MAX_PYTHON_STACK];
        snprintf(heading, sizeof heading, "0x%016llx", (unsigned long long)slot->handle);
        const char *start = strstr(threads.python_stacks, heading),
                   *stop = start ? strstr(start, "\n\n") : NULL;
        snprintf(python_stack, sizeof python_stack, "%.*s", stop ? (int)(stop + 1 - start) : INT_MAX,
                 start ? start : "");
        evidence_write(RECORD_LEFT_BEHIND, .as.thread = {(uint64_t)slot->tid, slot->role, slot->index},
                       .stack = &(struct stack){1, .frames = {slot->start_routine}},
                       .python_stack = python_stack);
    }
}

static _Noreturn void live_as_child(const struct player *player, int parent_tid)
{
    probe.state->header.is_provoked = true;
    record_left_behind();
    holdings_record_inherited(parent_tid);
    py.PyOS_AfterFork_Child();
    player->take_step(player->runner);
    probe_exit(0);
}

static void fork_once(const struct player *player, bool is_first)
{
    int tid = slots_own_id();
    if (is_first) {
        list_threads();
        record_left_behind();
    }
    evidence_write(RECORD_FORKED, .as.forked.beside_steps = others.is_open);
    py.PyOS_BeforeFork();
    list_threads();
    int child = fork();
    if (child == 0)
        live_as_child(player, tid);
    py.PyOS_AfterFork_Parent();
    if (child < 0)
        evidence_give_up("the system refused to fork");
    STORE(others.is_open, false);
    thread_state *state = py.PyEval_SaveThread();
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    py.PyEval_RestoreThread(state);
}

static void let_others_begin(double step_seconds)
{
    uint32_t begun = LOAD(others.steps_begun);
    others.opened_at = clock_seconds();
    STORE(others.is_open, true);
    gate_arrive(&others.rounds);
    python_await(&others.steps_begun, (int)begun + 1);
    python_sleep(random_share(&self.random) * step_seconds);
}

static void play_first(const struct player *player)
{
    const struct instructions *instructions = &probe.instructions;
    double began = clock_seconds();
    player_take_pass(player);
    for (int64_t forks = 0; forks < MIN(MAX(instructions->steps, LEAST_FORKS), MOST_FORKS); forks++) {
        double before = clock_seconds(), spent = before - began;
        if ((forks >= LEAST_FORKS && instructions->seconds > 0 && spent > instructions->seconds) ||
            (forks && instructions->time_limit > 0 && spent > instructions->time_limit))
            break;
        player_take_steps(player, 1);
        if (driver_has_started())
            break;
        /* What a quiet fork breaks is better seen by itself. */
        if (forks > 0 && instructions->way == WAY_FORK_DURING && instructions->inference_threads > 1)
            let_others_begin(clock_seconds() - before);
        fork_once(player, forks == 0);
    }
    player_take_pass(player);
    STORE(others.is_over, true);
    gate_arrive(&others.rounds);
}

static void play(const struct player *player)
{
    if (player->thread == 0)
        play_first(player);
    for (uint32_t round = 0; !LOAD(others.is_over);) {
        python_await(&others.rounds, (int)round + 1);
        round = LOAD(others.rounds);
        for (bool is_first = true;
             LOAD(others.is_open) && (is_first || clock_seconds() < others.opened_at + LONGEST_ROUND);
             is_first = false) {
            gate_arrive(&others.steps_begun);
            player_take_steps(player, 1);
        }
    }
}

const struct provocation forking = {.begin = begin, .play = play, .end = end};
