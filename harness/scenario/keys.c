#include "scenario/keys.h"

#define AT(member) .offset = offsetof(struct scenario, member)
#define ONE_OF(names) .words = (names), .most = COUNT_OF(names)
#define MAX_REPEATS 1000000000000

const char *const host_names[HOST_COUNT] = {"native", "callback", "python"};
const char *const schedule_names[SCHEDULE_COUNT] = {"mixed", "plain", "delays", "serial"};
const char *const allocator_names[ALLOCATOR_COUNT] = {"malloc", "python", "device"};
const char *const fault_mode_names[FAULT_MODE_COUNT] = {"none", "sweep", "nth", "random", "budget"};
const char *const fault_phase_names[PHASE_COUNT] = {"both", "first", "warm"};

static const struct key thread_keys[] = {
    {"inference", &int_type, AT(inference_threads), .most = MAX_ROLE_THREADS},
    {"churn", &int_type, AT(churn_threads), .most = MAX_ROLE_THREADS},
    {"oom", &int_type, AT(oom_threads), .most = MAX_ROLE_THREADS},
    {"test", &int_type, AT(test_threads), .most = MAX_ROLE_THREADS},
    {0},
};

static const struct key oom_keys[] = {
    {"allocator", &choice_type, AT(oom.allocator), ONE_OF(allocator_names)},
    {"mode", &choice_type, AT(oom.mode), ONE_OF(fault_mode_names)},
    {"phase", &choice_type, AT(oom.phase), ONE_OF(fault_phase_names)},
    {"burst", &burst_type, AT(oom.burst), .least = 1, .most = BURST_FOREVER - 1},
    {"every", &flag32_type, AT(oom.every), .mode = FAULT_SWEEP},
    {"min_size", &min_size_type, AT(oom.min_size)},
    {"max_size", &size_type, AT(oom.max_size), .least = 1},
    {"nth", &int64_type, AT(oom.nth), .least = 1, .most = INT64_MAX, .mode = FAULT_NTH},
    {"site", &site_type, AT(oom.site), .mode = FAULT_NTH},
    {"budget", &size_type, AT(oom.budget), .mode = FAULT_BUDGET},
    {"probability", &share_type, AT(oom.probability), .mode = FAULT_RANDOM},
    {"library", &library_type, AT(oom.library)},
    {0},
};

const struct key scenario_keys[] = {
    {"name", &text_type, AT(name)},
    {"workload", &workload_type, AT(workload)},
    {"program", &program_type, AT(program)},
    {"directory", &path_type, AT(directory)},
    {"params", &params_type, AT(params)},
    {"order", &order_type, AT(order)},
    {"threads", .section = thread_keys},
    {"churn", &churn_type, AT(churn_python)},
    {"host", &choice_type, AT(host), ONE_OF(host_names)},
    {"schedule", &choice_type, AT(schedule), ONE_OF(schedule_names)},
    {"switch_interval", &duration_type, AT(switch_interval)},
    {"steps", &int64_type, AT(steps), .least = 1, .most = MAX_REPEATS},
    {"trials", &int64_type, AT(trials), .least = 1, .most = MAX_REPEATS},
    {"guard", &flag_type, AT(guard)},
    {"memory_checks", &flag_type, AT(memory_checks)},
    {"fork", &flag_type, AT(fork)},
    {"plan", &flag_type, AT(plan)},
    {"timeout", &duration_type, AT(timeout)},
    {"memory_limit", &size_type, AT(memory_limit), .least = 1 << 20},
    {"python", &python_type, AT(python)},
    {"path", &paths_type, AT(path)},
    {"requires", &texts_type, AT(required)},
    {"env", &environment_type, AT(env)},
    {"oom", .section = oom_keys},
    {"golden", &path_type, AT(golden)},
    {"tolerance", &tolerance_type, AT(tolerance)},
    {"expect", &expect_type, AT(expect)},
    {0},
};

bool field_fail(const struct field *field, const struct node *node, const struct error *cause)
{
    return document_fail(field->document, node, "%s: %s", field->name, cause->message);
}
