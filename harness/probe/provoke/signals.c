/* signals.c: raises KeyboardInterrupt in some steps, which are not judged, and has others follow, which are.
 * When the threads have run, it sees whether a SIGINT still reaches Python. Handlers run on the main thread
 * alone, so that takes the first thread's steps. */
#include <sched.h>

#include "probe/features/interrupts.h"
#include "probe/provoke/provocation.h"
#include "probe/recording/evidence.h"
#include "probe/workload/exception.h"
#include "util/clock.h"
#include "util/seeds.h"

enum { MOST_STRIKES = 64, LEAST_STRIKES = 4 };
/* A library's handler may pass the signal on by way of another thread. */
#define DELIVERY_PATIENCE 0.25
#define GLANCE 1e-3

static struct {
    object *handler;
    pthread_t main_thread;
    bool is_fit, is_armed, has_arrived;
    uint32_t wanted, sent, strikes_over;
    double delay;
} shared;

static bool is_beneath_library(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct module *module = modules_find_loaded(stack->frames[i]);
        if (module && module->kind == MODULE_LIBRARY && maker_of(module->path) == MAKER_LIBRARY)
            return true;
    }
    return false;
}

/* Stands in for Python's own handler, which would also interrupt gilroy's code. */
static object *on_interrupt(UNUSED object *bound, UNUSED object *arguments, UNUSED object *keywords)
{
    static struct series series;
    shared.has_arrived = true;
    /* A library that cleared the last one has sent it again. */
    interrupts_was_cleared();
    if (!shared.is_armed || self.immune || self.busy)
        return python_none();
    struct stack stack = stack_capture(MAX_FRAMES);
    /* The control puts it off until the library's call has returned. */
    if (probe.instructions.is_control && is_beneath_library(&stack)) {
        py.PyErr_SetInterrupt();
        return python_none();
    }
    shared.is_armed = false;
    evidence_write(RECORD_INTERRUPT, .stack = &stack, .with_python = true, .series = &series);
    return py.PyErr_Format(*py.keyboard_interrupt, "");
}

static bool handler_is(object *handler)
{
    OWNED object *current = required(python_call_in("_signal", "getsignal", "(i)", SIGINT));
    return current == handler;
}

static enum obstacle find_obstacle(void)
{
    struct sigaction action;
    sigset_t blocked;
    sigaction(SIGINT, NULL, &action);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return action.sa_handler == SIG_DFL ? OBSTACLE_DEFAULT : OBSTACLE_IGNORED;
    return sigismember(&blocked, SIGINT) ? OBSTACLE_BLOCKED : OBSTACLE_HANDLER;
}

/* The record comes first, since a library's handler may end the process. */
static bool sigint_arrives(bool after_steps)
{
    enum obstacle obstacle = find_obstacle();
    struct record *record = interrupts_record((struct sigint_payload){obstacle, .after_steps = after_steps});
    if (obstacle == OBSTACLE_DEFAULT || obstacle == OBSTACLE_IGNORED)
        return false;
    shared.has_arrived = false;
    kill(probe.pid, SIGINT);
    for (int glances = 0; glances < DELIVERY_PATIENCE / GLANCE && !shared.has_arrived; glances++) {
        /* It may raise KeyboardInterrupt in a way of its own. */
        shared.has_arrived |= py.PyErr_CheckSignals() != 0;
        py.PyErr_Clear();
        if (!shared.has_arrived)
            python_sleep(GLANCE);
    }
    if (record)
        record->as.sigint.arrived = shared.has_arrived;
    return shared.has_arrived;
}

static void begin(void)
{
    static struct python_method handler = {"on_interrupt", on_interrupt, PYTHON_TAKES_KEYWORDS, NULL};
    OWNED object *module = required(py.PyImport_ImportModule("_signal"));
    OWNED object *usual = required(python_attribute(module, "default_int_handler"));
    if (!handler_is(usual)) {
        probe_note_limit(LIMIT_OWN_SIGINT);
        return;
    }
    shared.main_thread = pthread_self();
    shared.handler = required(py.PyCFunction_NewEx(&handler, NULL, NULL));
    /* A library's own handler must stay in front. */
    struct sigaction action;
    self.busy++;
    sigaction(SIGINT, NULL, &action);
    py.Py_DecRef(required(python_call(module, "signal", "(iO)", SIGINT, shared.handler)));
    sigaction(SIGINT, &action, NULL);
    self.busy--;
    shared.is_fit = sigint_arrives(false);
}

static void accompany(void)
{
    for (uint32_t sent = 0;; sent++) {
        gate_await(&shared.wanted, (int)sent + 1);
        if (LOAD(shared.strikes_over))
            return;
        for (double until = clock_seconds() + shared.delay; clock_seconds() < until;)
            sched_yield();
        if (find_obstacle() != OBSTACLE_DEFAULT)
            pthread_kill(shared.main_thread, SIGINT);
        gate_arrive(&shared.sent);
    }
}

static void strike_anywhere(const struct player *player, double pass_seconds)
{
    uint32_t sent = LOAD(shared.sent);
    shared.delay = random_share(&self.random) * pass_seconds;
    gate_arrive(&shared.wanted);
    do
        player_take_pass(player);
    while (LOAD(shared.sent) == sent);
    /* So that a signal which is on its way comes now, and not in a step that is judged. */
    sched_yield();
}

static void strike_at_check(const struct player *player, uint64_t checks, int64_t strike)
{
    /* The first and the last have the most to undo, or the least. */
    interrupts_aim(strike == 0 ? 1 : strike == 1 ? checks : 1 + random_below(&self.random, checks));
    player_take_pass(player);
}

static void strike(const struct player *player)
{
    const struct instructions *instructions = &probe.instructions;
    bool at_checks = instructions->way == WAY_SIGNALS_CHECKS;
    double began = clock_seconds();
    for (int64_t strikes = 0; strikes < MOST_STRIKES; strikes++) {
        double before = clock_seconds(), spent = before - began;
        if ((strikes >= LEAST_STRIKES && instructions->seconds > 0 && spent > instructions->seconds) ||
            (instructions->time_limit > 0 && spent > instructions->time_limit))
            return;
        interrupts_aim(0);
        player_take_pass(player);
        uint64_t checks = interrupts_aim(0);
        if (at_checks && !checks)
            return;
        uint32_t raised = exception_count();
        workload_mute(shared.is_armed = true);
        if (at_checks && (!instructions->is_control || strikes < MOST_STRIKES / 2))
            strike_at_check(player, checks, strikes);
        else
            strike_anywhere(player, clock_seconds() - before);
        shared.is_armed = false;
        interrupts_aim(0);
        if (py.PyErr_CheckSignals() != 0)
            py.PyErr_Clear();
        if (interrupts_was_cleared() && exception_count() == raised)
            interrupts_record((struct sigint_payload){.obstacle = OBSTACLE_CLEARED});
        workload_mute(false);
    }
}

static void play(const struct player *player)
{
    if (player->thread == 0) {
        if (shared.is_fit)
            strike(player);
        gate_arrive(&shared.strikes_over);
        gate_arrive(&shared.wanted);
    }
    python_await(&shared.strikes_over, 1);
    if (player->thread > 0 || probe.instructions.inference_threads == 1 ||
        !interrupts_python_handles_others())
        player->take_usual_steps(player->runner);
}

static void end(void)
{
    if (shared.is_fit && handler_is(shared.handler))
        sigint_arrives(true);
    else if (shared.is_fit)
        probe_note_limit(LIMIT_OWN_SIGINT);
}

const struct provocation interrupting = {
    .on_main_thread = true, .begin = begin, .play = play, .accompany = accompany, .end = end};
