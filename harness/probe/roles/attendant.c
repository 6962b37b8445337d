#include "probe/roles/attendant.h"

#include "probe/audit/audit.h"
#include "probe/audit/inquest.h"
#include "probe/audit/open_files.h"
#include "probe/audit/remains.h"
#include "probe/features/serving.h"
#include "probe/hooks/requests.h"
#include "probe/recording/slots.h"
#include "probe/roles/roles.h"
#include "util/clock.h"

#define GLANCE 0.02
#define AUDIT_GLANCE 1e-3
enum { QUIET_GLANCES = 5, MOST_GLANCES = 500 };

static bool is_audit(void)
{
    return probe.instructions.audit.task == AUDIT_LEAKS;
}

static void await_request(void *awaited)
{
    uint32_t *number = awaited;
    self.busy++;
    requests_pause(false);
    for (++*number; LOAD(serving_answered) < *number;)
        python_sleep(AUDIT_GLANCE);
    self.busy--;
}

static bool others_sleep(void)
{
    for (uint32_t i = 0; i < probe.state->header.slot_count; i++) {
        int tid = LOAD(probe.state->slots[i].tid);
        if (tid && tid != self.tid && !slots_is_asleep(tid))
            return false;
    }
    return true;
}

/* So that no block is freed while it is being read. */
static void come_to_rest(void *awaited)
{
    requests_pause(true);
    for (int glances = 0, quiet = 0; glances < MOST_GLANCES && quiet < QUIET_GLANCES; glances++) {
        python_sleep(GLANCE);
        quiet = others_sleep() ? quiet + 1 : 0;
    }
    *(uint32_t *)awaited = LOAD(serving_answered);
}

static int trace_main_thread(UNUSED void *argument)
{
    audit_enter_thread();
    return 0;
}

static void audit(void)
{
    uint32_t awaited = LOAD(serving_answered);
    py.PyGILState_Ensure();
    py.Py_AddPendingCall(trace_main_thread, NULL);
    inquest_hold((struct inquest){py._Py_NoneStruct, py._Py_NoneStruct, MAX(probe.instructions.steps, 1),
                                  await_request, &awaited, come_to_rest});
    STORE(serving->audited, true);
    probe_exit(0);
}

static void attend(UNUSED const struct worker *worker)
{
    if (is_audit())
        audit();
    int64_t descriptors = open_files_count();
    while (serving_is_driven() && !LOAD(gates.steps_over))
        clock_sleep(GLANCE);
    if (py.Py_IsInitialized()) {
        int ensured = py.PyGILState_Ensure();
        remains_record(descriptors);
        py.PyGILState_Release(ensured);
    }
    ADD(serving->attending, -1);
}

static int count(void)
{
    return LOAD(serving_answered) > 0;
}

const struct role attendant_role = {count, NULL, attend};

static void start(void)
{
    ADD(serving->attending, 1);
    roles_start_late(ROLE_ATTENDANT);
}

static object *trace_new_thread(UNUSED object *bound, UNUSED object *arguments, UNUSED object *keywords)
{
    audit_enter_thread();
    return python_none();
}

void attendant_prepare(void)
{
    static struct python_method tracer = {"trace", trace_new_thread, PYTHON_TAKES_KEYWORDS, NULL};
    if (!serving || !audit_on || python_doubts(DOUBT_OBJECTS))
        return;
    requests_on_first(start);
    if (is_audit())
        python_discard(
            python_call_in("threading", "settrace", "(N)", py.PyCFunction_NewEx(&tracer, NULL, NULL)));
}
