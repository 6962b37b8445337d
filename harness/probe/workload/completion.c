#include "probe/workload/completion.h"

#include "probe/recording/evidence.h"
#include "probe/workload/exception.h"
#include "probe/workload/uncaught.h"

/* An event loop that loses a wake-up to a failed allocation waits for ever, through no fault of the
 * workload's. So the loop stays immune, and each task is exposed only while its own code runs. */
static const char loop_source[] =
    "import asyncio, threading, types\n"
    "@types.coroutine\n"
    "def drive(coroutine):\n"
    "    resume, value = coroutine.send, None\n"
    "    while True:\n"
    "        try: awaited = call_exposed(resume, value)\n"
    "        except StopIteration as stop: return stop.value\n"
    "        try: resume, value = coroutine.send, (yield awaited)\n"
    "        except BaseException as error: resume, value = coroutine.throw, error\n"
    "async def exposed(coroutine): return await drive(coroutine)\n"
    "def make_task(loop, coroutine, **options): return asyncio.Task(exposed(coroutine), loop=loop, "
    "**options)\n"
    "def on_error(loop, context):\n"
    "    if isinstance(context.get('future'), asyncio.Task): task_raised(context['exception'])\n"
    "    loop.default_exception_handler(context)\n"
    "def run(awaitable, with_faults):\n"
    "    if with_faults and not loop.get_task_factory(): loop.set_task_factory(make_task)\n"
    "    with turn: return loop.run_until_complete(awaitable)\n"
    "loop, turn = asyncio.new_event_loop(), threading.Lock()\n"
    "loop.set_exception_handler(on_error)\n";

/* A module for each thread's loop, which lasts as long as the process. */
static object *loops[MAX_ROLE_THREADS];
/* What an asynchronous setup made belongs to its loop, and works on no other. */
static bool share_first_loop;

static object *call_exposed(UNUSED object *bound, object *arguments, UNUSED object *keywords)
{
    OWNED object *value = python_build("(O)", py.PyTuple_GetItem(arguments, 1));
    bool was_immune = self.immune;
    self.immune = false;
    object *result = value ? py.PyObject_Call(py.PyTuple_GetItem(arguments, 0), value, NULL) : NULL;
    self.immune = was_immune;
    return result;
}

static object *task_raised(UNUSED object *bound, object *arguments, UNUSED object *keywords)
{
    uncaught_record(py.PyTuple_GetItem(arguments, 0), "a task that nothing awaited", false);
    return python_none();
}

static object *make_loop(void)
{
    static struct python_method methods[] = {
        {"call_exposed", call_exposed, PYTHON_TAKES_KEYWORDS, NULL},
        {"task_raised", task_raised, PYTHON_TAKES_KEYWORDS, NULL},
    };
    /* How much of this runs differs between threads, so none of it may be a point in the schedule. */
    self.busy++;
    object *module = required(python_call_in("types", "ModuleType", "(s)", "gilroy_loop"));
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        python_set(module, methods[i].name, py.PyCFunction_NewEx(&methods[i], NULL, NULL));
    object *code = required(python_call_in("builtins", "compile", "(sss)", loop_source, "<gilroy>", "exec"));
    py.Py_DecRef(
        required(python_call_in("builtins", "exec", "(NN)", code, python_attribute(module, "__dict__"))));
    self.busy--;
    return module;
}

static bool is_awaitable(object *result, const char *function)
{
    OWNED object *type = py.PyObject_Type(result);
    OWNED object *await = python_optional(type, "__await__");
    /* By name, since Cython has types of its own. */
    OWNED_TEXT char *name = python_type_name(result);
    if (await || (strcmp(name, "generator") != 0 && strcmp(name, "async_generator") != 0))
        return await != NULL;
    /* types.coroutine makes generators that are. */
    OWNED object *answer = required(python_call_in("inspect", "isawaitable", "(O)", result));
    if (py.PyObject_IsTrue(answer))
        return true;
    char reason[sizeof probe.instructions.workload + 256];
    snprintf(reason, sizeof reason,
             "%s: %s(ctx) gives a generator, whose body would never run; it must do its work and return, "
             "with no `yield`",
             probe.instructions.workload, function);
    evidence_give_up(reason);
}

object *completion_finish(object *result, const char *function, int thread)
{
    while (result && result != py._Py_NoneStruct && is_awaitable(result, function)) {
        if (probe.state->header.stage == STAGE_SETUP)
            share_first_loop = true;
        if (share_first_loop && thread > 0)
            probe_note_limit(LIMIT_SHARED_LOOP);
        object **loop = &loops[share_first_loop ? 0 : thread];
        if (!*loop)
            *loop = make_loop();
        /* With no failures to keep from the loop, its tasks are left as they are. */
        self.immune = probe.instructions.faults.mode != FAULT_NONE;
        result = python_call(*loop, "run", "(Ni)", result, self.immune);
        self.immune = true;
    }
    return result;
}
