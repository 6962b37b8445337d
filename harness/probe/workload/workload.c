#include "probe/workload/workload.h"

#include "probe/features/schedule.h"
#include "probe/recording/evidence.h"
#include "probe/workload/completion.h"
#include "probe/workload/exception.h"
#include "probe/workload/output.h"
#include "probe/workload/reads.h"
#include "probe/workload/sources.h"
#include "probe/workload/uncaught.h"
#include "probe/workload/writes.h"
#include "util/clock.h"

static object *module, *cases, *contexts[MAX_ROLE_THREADS];
static object *shared_state, *first_attributes; /* the second is what setup left in its own `ctx` */
static struct step steps[MAX_ROLE_THREADS];
static bool is_muted;

static _Noreturn void refuse(const char *problem)
{
    char reason[sizeof probe.instructions.workload + 256];
    snprintf(reason, sizeof reason, "%s: %s", probe.instructions.workload, problem);
    evidence_give_up(reason);
}

/* Under its own name where that is free, so that process pools can import what it defines. */
static object *module_name(object *path)
{
    object *file = required(python_call_in("os.path", "basename", "(O)", path));
    object *parts = required(python_call(file, "rpartition", "(s)", "."));
    OWNED_TEXT char *stem = python_text(py.PySequence_GetItem(parts, 0));
    object *taken = required(python_call(py.PySys_GetObject("modules"), "__contains__", "(s)", stem));
    return required(
        python_build("s", py.PyObject_IsTrue(taken) || strchr(stem, '.') ? "__workload__" : stem));
}

static void import_workload(void)
{
    object *path = required(py.PyUnicode_DecodeFSDefault(probe.instructions.workload));
    object *folder = required(python_call_in("os.path", "dirname", "(O)", path));
    object *name = module_name(path), *search_path = py.PySys_GetObject("path");
    python_discard(python_call(search_path, "remove", "(s)", ""));
    python_discard(python_call(search_path, "insert", "(iO)", probe.instructions.checkout_first, folder));
    python_discard(python_call(py.PySys_GetObject("argv"), "__setitem__", "(iO)", 0, path));
    object *spec = required(python_call_in("importlib.util", "spec_from_file_location", "(OO)", name, path));
    module = required(python_call_in("importlib.util", "module_from_spec", "(O)", spec));
    required(python_call(py.PySys_GetObject("modules"), "__setitem__", "(OO)", name, module));
    required(python_call(python_attribute(spec, "loader"), "exec_module", "(O)", module));
    if (!python_optional(module, "step"))
        refuse("the workload defines no step(ctx); to run it as a program, use: gilroy run -- SCRIPT");
}

static object *read_scenario_cases(void)
{
    int fd = probe_open(O_RDONLY, PARAMS_FILE);
    if (fd < 0)
        return NULL;
    object *file = required(python_call_in("io", "open", "(is)", fd, "rb"));
    object *list = required(python_call_in("json", "load", "(O)", file));
    python_discard(python_call(file, "close", "()"));
    return list;
}

static void record_case(object *params, ssize_t number)
{
    object *json = required(py.PyImport_ImportModule("json"));
    object *repr = required(python_attribute(py.PyImport_ImportModule("builtins"), "repr"));
    object *options = python_build("{sOsisi}", "default", repr, "skipkeys", 1, "allow_nan", 0);
    OWNED_TEXT char *text =
        python_text(python_call_with(json, "dumps", python_build("(O)", params), options));
    evidence_write(RECORD_CASE, .as.given.case_number = (uint64_t)number, .texts = TEXTS(text));
}

static void load_cases(void)
{
    object *given = read_scenario_cases();
    if (!given)
        given = python_optional(module, "PARAMS");
    if (given && python_is(given, py.PyDict_Type))
        given = python_build("[O]", given);
    cases = given ? py.PySequence_List(given) : python_build("[]");
    ssize_t count = cases ? py.PySequence_Size(cases) : -1;
    if (count < 0 || count > MAX_CASES)
        refuse("PARAMS must be a list of at most 1024 cases");
    for (ssize_t i = 0; i < count; i++)
        record_case(py.PyList_GetItem(cases, i), i);
    if (count == 0)
        cases = required(python_build("[{}]"));
    probe.state->header.case_count = count ? (uint32_t)count : 1;
}

/* A busy machine must not make a quick setup look slow. */
static double seconds_unqueued(void)
{
    char text[128], *queued;
    strtoull(libc_read_text("/proc/thread-self/schedstat", text, sizeof text), &queued, 10);
    return clock_seconds() - (double)strtoull(queued, NULL, 10) * 1e-9;
}

void workload_load(void)
{
    double began = seconds_unqueued();
    uncaught_watch();
    writes_begin();
    import_workload();
    writes_end();
    probe.state->header.setup.import_seconds = seconds_unqueued() - began;
    load_cases();
    sources_note_modules();
}

void workload_adopt(object *test)
{
    py.Py_DecRef(module);
    py.Py_IncRef(module = test);
    cases = cases ? cases : required(python_build("[{}]"));
    probe.state->header.case_count = 1;
}

int64_t workload_pass_length(void)
{
    return probe.instructions.order_length ? probe.instructions.order_length : py.PySequence_Size(cases);
}

/* The workload may call these from threads of its own, so each is bound to its step by number. */
static object *call_for_step(output_function *function, object *thread, object *arguments, object *keywords)
{
    bool was_immune = self.immune;
    if (LOAD(is_muted))
        return python_none();
    self.immune = true;
    if (probe.state->header.stage == STAGE_SETUP)
        probe.state->header.setup.reads |= SETUP_GIVES_OUTPUTS;
    object *result = function(&steps[py.PyLong_AsLongLong(thread)], arguments, keywords);
    self.immune = was_immune;
    return result;
}

static object *context_output(object *thread, object *arguments, object *keywords)
{
    return call_for_step(output_record, thread, arguments, keywords);
}

static object *context_attrs(object *thread, object *arguments, object *keywords)
{
    return call_for_step(output_record_attributes, thread, arguments, keywords);
}

static void set_seed(object *context)
{
    python_set(context, "seed", python_build("K", (unsigned long long)probe.instructions.seed));
}

static object *fill_context(object *context, int thread)
{
    static struct python_method methods[] = {
        {"output", context_output, PYTHON_TAKES_KEYWORDS, "output(name, value, expect=None)"},
        {"attrs", context_attrs, PYTHON_TAKES_KEYWORDS, "attrs(name, mapping)"},
    };
    object *number = required(python_build("i", thread));
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        python_set(context, methods[i].name, py.PyCFunction_NewEx(&methods[i], number, NULL));
    python_set(context, "thread", number);
    python_set(context, "state", python_build("O", shared_state));
    set_seed(context);
    return context;
}

static void make_contexts_from(int first)
{
    for (int thread = first; thread < probe.instructions.inference_threads; thread++) {
        py.Py_DecRef(contexts[thread]);
        contexts[thread] = fill_context(required(python_call_in("types", "SimpleNamespace", "()")), thread);
    }
}

static object *prepare_arguments(int thread, int64_t iteration, bool final)
{
    const struct instructions *instructions = &probe.instructions;
    int64_t place = iteration % workload_pass_length();
    int64_t number = instructions->order_length ? instructions->case_order[place] : place;
    if (number >= py.PySequence_Size(cases))
        refuse("the scenario's `order` names a case that the workload does not have");
    steps[thread] = (struct step){(uint32_t)number, fault_count(), final};
    self.step = iteration;
    python_set(contexts[thread], "iteration", python_build("L", (long long)iteration));
    python_set(contexts[thread], "params", py.PySequence_GetItem(cases, number));
    return required(python_build("(O)", contexts[thread]));
}

static void call_setup(object *setup)
{
    double began = seconds_unqueued();
    OWNED object *arguments = prepare_arguments(0, 0, false);
    self.immune = false;
    object *result = py.PyObject_Call(setup, arguments, NULL);
    self.immune = true;
    py.Py_DecRef(required(completion_finish(result, "setup", 0)));
    probe.state->header.setup.seconds = seconds_unqueued() - began;
}

void workload_set_up(void)
{
    probe.state->header.stage = STAGE_SETUP;
    shared_state = required(python_build("{}"));
    object *setup = python_optional(module, "setup");
    make_contexts_from(setup != NULL);
    if (!setup)
        return;
    contexts[0] = fill_context(reads_begin(), 0);
    writes_begin();
    call_setup(setup);
    writes_end();
    reads_end(contexts[0]);
}

void workload_renew_contexts(void)
{
    /* The first stays the same object, since setup may have kept it. */
    OWNED object *attributes = required(python_attribute(contexts[0], "__dict__"));
    if (first_attributes) {
        python_discard(python_call(attributes, "clear", "()"));
        python_discard(python_call(attributes, "update", "(O)", first_attributes));
    } else {
        first_attributes = required(python_call(attributes, "copy", "()"));
    }
    set_seed(contexts[0]);
    make_contexts_from(1);
}

void workload_step(int thread, int64_t iteration, bool armed, bool final)
{
    OWNED object *arguments = prepare_arguments(thread, iteration, final);
    OWNED object *step = required(python_attribute(module, "step"));
    if (probe.instructions.is_test) {
        self.busy++;
        python_discard(python_call(module, "prepare", "O", arguments));
        self.busy--;
    }
    schedule_begin_step();
    if (armed)
        fault_arm(true);
    self.immune = false;
    object *result = py.PyObject_Call(step, arguments, NULL);
    self.immune = true;
    result = completion_finish(result, "step", thread);
    if (armed)
        fault_arm(false);
    /* The step forked, and its child came back here. */
    if (!probe.root)
        probe_exit(0);
    if (!result)
        exception_record(&steps[thread]);
    py.Py_DecRef(result);
    ADD(probe.state->header.steps, 1);
    if (iteration + 1 == workload_pass_length())
        probe.state->header.warmed = true;
}

void workload_mute(bool muted)
{
    STORE(is_muted, muted);
    exception_mute(muted);
}

object *workload_state(void)
{
    return shared_state;
}

object *workload_globals(void)
{
    OWNED object *globals =
        required(python_attribute(module, probe.instructions.is_test ? "module_globals" : "__dict__"));
    return globals;
}

void workload_tear_down(void)
{
    for (int thread = 0; thread < probe.instructions.inference_threads; thread++)
        py.Py_DecRef(contexts[thread]);
    py.Py_DecRef(shared_state);
}
