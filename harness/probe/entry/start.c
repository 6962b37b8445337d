/* start.c: the probe's main: it gets control of the user's own Python, and runs the trial there. */
#include <poll.h>

#include "probe/entry/attach.h"
#include "probe/entry/descriptors.h"
#include "probe/entry/features.h"
#include "probe/entry/forks.h"
#include "probe/entry/heir.h"
#include "probe/entry/kept.h"
#include "probe/entry/program.h"
#include "probe/entry/suite.h"
#include "probe/entry/trial.h"
#include "probe/provoke/provocation.h"
#include "probe/recording/evidence.h"
#include "probe/workload/sources.h"
#include "probe/workload/workload.h"
#include "probe/workload/writes.h"

/* It must not sit on a port, a lock or a device that a trial needs. */
static void await_purpose(int control)
{
    struct holdings holdings = descriptors_survey();
    bool is_wanted = poll(&(struct pollfd){control, POLLIN, 0}, 1, 0) > 0;
    if (!is_wanted && (holdings.device || holdings.exclusive))
        evidence_give_up("the import holds what another process may need");
    if (!forks_await_request(control) || !probe_read_instructions())
        probe_exit(0);
}

/* Returns only to let the interpreter shut down. */
static void run_workload(void)
{
    bool is_early = probe.instructions.is_early;
    int control = probe.instructions.service || is_early ? trial_take_control_socket() : -1;
    self.immune = true;
    /* The module takes whichever thread imports it first for the main one. */
    python_discard(py.PyImport_ImportModule("threading"));
    if (probe.instructions.host != HOST_CALLBACK)
        workload_load();
    if (is_early)
        await_purpose(control);
    enum service service = probe.instructions.service;
    if (is_early && !service)
        close(control);
    if (service)
        (service == SERVICE_SETUP ? kept_serve : forks_offer)(control);
    do
        trial_run(service == SERVICE_SETUP);
    while (kept_rest(control));
    /* A mapping keeps its file's lock. */
    if (probe.instructions.leaves_heir && !descriptors_survey().exclusive)
        heir_leave();
    if (!probe.instructions.finalize)
        probe_exit(0);
    if (!provocation()->linger)
        workload_tear_down();
}

static bool is_ready, is_described;

void start_expect_python(void)
{
    is_ready = false;
}

/* Python's own executable is about to run what its command line asked for. A program that embeds it says
 * nothing of the sort, so there it is the first event of a whole interpreter, which is the import of site. */
static bool says_ready(const char *event)
{
    return probe.is_embedded ? py.Py_IsInitialized()
                             : strncmp(event, "cpython.run_", strlen("cpython.run_")) == 0;
}

static void take_control(void)
{
    if (probe.state->header.stage != STAGE_STARTING) {
        features_reach(AT_PYTHON_AGAIN);
        return;
    }
    features_reach(AT_PYTHON_READY);
    probe.state->header.stage = probe.root ? STAGE_LOADING : STAGE_STEPS;
    /* Any process of a server may be one of its workers. */
    if (probe.instructions.server || (probe.root && probe.instructions.program))
        program_accompany();
    else if (probe.root && probe.instructions.is_test)
        suite_prepare();
    else if (probe.root)
        run_workload();
}

int start_on_audit_event(const char *event, object *arguments, UNUSED void *data)
{
    static bool is_starting;
    if (is_ready && probe.root && !probe.instructions.program && !probe.instructions.is_test &&
        strcmp(event, "open") == 0)
        sources_note_open(arguments);
    writes_note_event(event, arguments);
    bool begins = !is_ready && says_ready(event);
    if (begins) {
        is_ready = is_starting = true;
        take_control();
        is_starting = false;
    }
    /* Once site has set the path, and returned. */
    if (probe.instructions.command && probe.root && is_ready && !is_starting && !is_described &&
        !(begins && probe.is_embedded) && !py.PyEval_GetFrame() && !EXCHANGE(is_described, true))
        program_describe_python();
    return 0;
}
