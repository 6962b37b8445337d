/* collection.c: runs the cyclic collector in the midst of steps and on another thread, with a finaliser that
 * lets go of the GIL, and drops a step's variables on that other thread. */
#include "probe/provoke/provocation.h"
#include "probe/recording/evidence.h"
#include "probe/workload/exception.h"
#include "util/clock.h"
#include "util/seeds.h"

enum { LARGEST_THRESHOLD = 10, GENERATIONS = 3 };
/* Each collection puts the next further off, so that a step of a million allocations still ends. A slow one
 * counts as several. */
#define QUICK_COLLECTION 500e-6
#define COLLECTIONS_TO_SPREAD 32.0
#define LONGEST_FINALISER 100e-6
/* The other collection may be waiting for this thread. */
#define COLLECTORS_PATIENCE 0.1

static struct {
    object *gc, *litter_type, *callback, *usual_thresholds, *usual_collect;
    uint32_t is_over, players_done, calls;
    int collector;                    /* the thread that is in a collection, or 0 */
    object *handed[MAX_ROLE_THREADS]; /* each thread's last frame, until it has been dropped */
    uint32_t dropped[MAX_ROLE_THREADS];
} shared;

static _Thread_local struct {
    double collections; /* in this step */
    struct series series;
    struct record *running;
    object *frame;
} own;

static void call_provoker(void)
{
    gate_arrive(&shared.calls);
}

/* There is only ever one piece, since a growing heap of them would look like a hang. */
static void drop_litter(void)
{
    OWNED object *nothing = python_build("()");
    OWNED object *litter = nothing ? py.PyObject_Call(shared.litter_type, nothing, NULL) : NULL;
    if (!python_set(litter, "itself", litter ? python_build("O", litter) : NULL))
        py.PyErr_Clear();
}

static bool is_provoking(void)
{
    return !LOAD(shared.is_over) && !self.busy && (!self.immune || self.role == ROLE_PROVOKER);
}

static object *finalise_litter(UNUSED object *bound, UNUSED object *arguments, UNUSED object *keywords)
{
    if (is_provoking())
        python_sleep(random_share(&self.random) * LONGEST_FINALISER);
    if (!LOAD(shared.is_over))
        drop_litter();
    return python_none();
}

static void choose_threshold(void)
{
    double spread = 1 + own.collections / COLLECTIONS_TO_SPREAD;
    uint64_t threshold =
        1 + random_below(&self.random, (uint64_t)MIN(LARGEST_THRESHOLD * spread * spread, 1e6));
    /* A free-threaded build also waits for the heap to grow by a quarter, unless the second is 0. */
    python_discard(python_call(shared.gc, "set_threshold", py.free_threaded ? "(Ki)" : "(K)",
                               (unsigned long long)threshold, 0));
}

static object *on_collection(UNUSED object *bound, object *arguments, UNUSED object *keywords)
{
    OWNED_TEXT char *phase = python_text(py.PySequence_GetItem(arguments, 0));
    STORE(shared.collector, strcmp(phase, "start") == 0 ? self.tid : 0);
    if (strcmp(phase, "start") == 0 && is_provoking()) {
        struct stack stack = stack_capture(MAX_FRAMES);
        own.running =
            evidence_write(RECORD_COLLECTION, .stack = &stack, .with_python = true, .series = &own.series);
    } else if (own.running) {
        own.running->as.collection.is_over = true;
        if (self.role != ROLE_PROVOKER)
            own.collections += 1 + (clock_seconds() - own.running->time) / QUICK_COLLECTION;
        own.running = NULL;
        if (!LOAD(shared.is_over))
            choose_threshold();
    }
    return python_none();
}

/* gc.collect does nothing while another thread is collecting, and the step may be counting on it. */
static object *collect_in_turn(UNUSED object *bound, object *arguments, object *keywords)
{
    double until = clock_seconds() + COLLECTORS_PATIENCE;
    while (LOAD(shared.collector) && LOAD(shared.collector) != self.tid && clock_seconds() < until)
        python_sleep(LONGEST_FINALISER);
    return py.PyObject_Call(shared.usual_collect, arguments, keywords);
}

static void begin(void)
{
    static struct python_method finaliser = {"finalise", finalise_litter, PYTHON_TAKES_KEYWORDS, NULL},
                                callback = {"on_collection", on_collection, PYTHON_TAKES_KEYWORDS, NULL},
                                in_turn = {"collect", collect_in_turn, PYTHON_TAKES_KEYWORDS, NULL};
    shared = (__typeof__(shared)){.gc = required(py.PyImport_ImportModule("gc"))};
    shared.usual_collect = required(python_attribute(shared.gc, "collect"));
    python_set(shared.gc, "collect", py.PyCFunction_NewEx(&in_turn, NULL, NULL));
    OWNED object *finalise = required(py.PyCFunction_NewEx(&finaliser, NULL, NULL));
    shared.litter_type =
        required(python_call_in("builtins", "type", "(s(){sO})", "Litter", "__del__", finalise));
    shared.callback = required(py.PyCFunction_NewEx(&callback, NULL, NULL));
    shared.usual_thresholds = required(python_call(shared.gc, "get_threshold", "()"));
    OWNED object *callbacks = required(python_attribute(shared.gc, "callbacks"));
    python_discard(python_call(callbacks, "append", "(O)", shared.callback));
    /* Or each full collection would walk all that the imports made. */
    python_discard(python_call(shared.gc, "freeze", "()"));
    drop_litter();
}

/* A frame keeps its variables for as long as anything refers to it. */
static int keep_frame(UNUSED object *data, void *frame, UNUSED int event, UNUSED object *argument)
{
    py.Py_IncRef(own.frame = frame);
    py.PyEval_SetTrace(NULL, NULL);
    return 0;
}

static void before_step(UNUSED int thread, int64_t iteration)
{
    own.collections = 0;
    choose_threshold();
    if (random_below(&self.random, 4) == 0)
        call_provoker();
    if (probe.instructions.way == WAY_GC_ELSEWHERE && (iteration == 0 || random_below(&self.random, 2) == 0))
        py.PyEval_SetTrace(keep_frame, NULL);
}

/* The next step waits, since it may count on the last one's files being closed. */
static void after_step(int thread)
{
    if (!own.frame)
        return;
    uint32_t dropped = LOAD(shared.dropped[thread]);
    STORE(shared.handed[thread], own.frame);
    own.frame = NULL;
    call_provoker();
    python_await(&shared.dropped[thread], (int)dropped + 1);
}

static void drop_frames(void)
{
    static _Thread_local struct series series;
    for (int thread = 0; thread < probe.instructions.inference_threads; thread++) {
        object *frame = EXCHANGE(shared.handed[thread], NULL);
        if (!frame)
            continue;
        evidence_write(RECORD_HANDED_OVER, .series = &series);
        py.Py_DecRef(frame);
        gate_arrive(&shared.dropped[thread]);
    }
}

static void collect(void)
{
    OWNED object *is_enabled = python_call(shared.gc, "isenabled", "()");
    if (is_enabled && py.PyObject_IsTrue(is_enabled))
        python_discard(
            python_call(shared.gc, "collect", "(i)", (int)random_below(&self.random, GENERATIONS)));
}

static void accompany(void)
{
    int ensured = py.PyGILState_Ensure();
    for (uint32_t answered = 0; !LOAD(shared.is_over);) {
        python_await(&shared.calls, (int)answered + 1);
        answered = LOAD(shared.calls);
        drop_frames();
        if (random_below(&self.random, 2))
            collect();
    }
    py.PyGILState_Release(ensured);
}

/* A thread's own end takes the interpreter's locks, so none ends while collections go on. */
static void play(const struct player *player)
{
    int count = probe.instructions.inference_threads;
    player->take_usual_steps(player->runner);
    if (ADD(shared.players_done, 1) == (uint32_t)count) {
        gate_arrive(&shared.is_over);
        call_provoker();
    }
    python_await(&shared.is_over, 1);
}

static void end(void)
{
    OWNED object *callbacks = required(python_attribute(shared.gc, "callbacks"));
    python_discard(python_call(callbacks, "remove", "(O)", shared.callback));
    python_set(shared.gc, "collect", python_build("O", shared.usual_collect));
    python_discard(python_call_with(shared.gc, "set_threshold", shared.usual_thresholds, NULL));
}

const struct provocation collection = {.begin = begin,
                                       .play = play,
                                       .before_step = before_step,
                                       .after_step = after_step,
                                       .accompany = accompany,
                                       .end = end};
