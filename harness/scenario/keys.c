#include "scenario/keys.h"

#include "protocol/limits.h"

#define AT(member) .offset = offsetof(struct scenario, member), .size = sizeof((struct scenario *)0)->member

static const char *const churn_names[] = {"python", "malloc", "both", NULL}; /* as in enum churn */
static const char *const audit_names[] = {"none", "steps", "threads", NULL}; /* and enum audit_mode */

static const struct key thread_keys[] = {
    {"inference", KEY_COUNT, AT(inference_threads), .most = MAX_ROLE_THREADS},
    {"churn", KEY_COUNT, AT(churn_threads), .most = MAX_ROLE_THREADS},
    {"oom", KEY_COUNT, AT(oom_threads), .most = MAX_ROLE_THREADS},
    {"test", KEY_COUNT, AT(test_threads), .most = MAX_ROLE_THREADS},
    {0},
};

static const struct key hold_keys[] = {
    {"function", KEY_TEXT, AT(hold.function)},
    {"offset", KEY_COUNT, AT(hold.offset), .most = INT64_MAX},
    {"nth", KEY_COUNT, AT(hold.nth), .least = 1, .most = INT64_MAX},
    {"warm", KEY_FLAG, AT(hold.warm)},
    {"before", KEY_FLAG, AT(hold.before)},
    {"crossed", KEY_FLAG, AT(hold.crossed)},
    {0},
};

const struct key oom_keys[] = {
    {"allocator", KEY_CHOICE, AT(oom.allocator), .words = allocator_names},
    {"mode", KEY_CHOICE, AT(oom.mode), .words = fault_mode_names},
    {"phase", KEY_CHOICE, AT(oom.phase), .words = fault_phase_names},
    {"burst", KEY_BURST, AT(oom.burst), .least = 1, .most = BURST_FOREVER - 1},
    {"every", KEY_FLAG, AT(oom.every), .mode = FAULT_SWEEP},
    {"min_size", KEY_MIN_SIZE, AT(oom.min_size)},
    {"max_size", KEY_SIZE, AT(oom.max_size), .least = 1},
    {"nth", KEY_COUNT, AT(oom.nth), .least = 1, .most = INT64_MAX, .mode = FAULT_NTH},
    {"site", KEY_SITE, AT(oom.site), .mode = FAULT_NTH},
    {"budget", KEY_SIZE, AT(oom.budget), .mode = FAULT_BUDGET},
    {"probability", KEY_SHARE, AT(oom.probability), .mode = FAULT_RANDOM},
    {"library", KEY_LIBRARY, AT(oom.library)},
    {0},
};

const struct key scenario_keys[] = {
    {"name", KEY_TEXT, AT(name)},
    {"workload", KEY_WORKLOAD, AT(workload)},
    {"program", KEY_PROGRAM, AT(program)},
    {"command", KEY_COMMAND, AT(program)},
    {"drive", KEY_TEXT, AT(drive)},
    {"ready", KEY_TEXT, AT(ready)},
    {"test", KEY_TEXT, AT(test)},
    {"each_test", KEY_FLAG, AT(each_test)},
    {"directory", KEY_PATH, AT(directory)},
    {"params", KEY_PARAMS, AT(params)},
    {"order", KEY_ORDER, AT(order)},
    {"threads", .section = thread_keys},
    {"churn", KEY_CHURN, AT(churn), .words = churn_names},
    {"host", KEY_CHOICE, AT(host), .words = host_names},
    {"schedule", KEY_CHOICE, AT(schedule), .words = schedule_names},
    {"hold", .section = hold_keys},
    {"provoke", KEY_PROVOKE, AT(provoke)},
    {"single_threaded", KEY_FLAG, AT(single_threaded)},
    {"switch_interval", KEY_DURATION, AT(switch_interval)},
    {"steps", KEY_COUNT, AT(steps), .least = 1, .most = MAX_REPEATS},
    {"trials", KEY_COUNT, AT(trials), .least = 1, .most = MAX_REPEATS},
    {"guard", KEY_FLAG, AT(guard)},
    {"memory_checks", KEY_FLAG, AT(memory_checks)},
    {"audit", KEY_CHOICE, AT(audit), .words = audit_names},
    {"fill", KEY_COUNT, AT(fill), .least = 1, .most = UINT8_MAX},
    {"fork", KEY_FLAG, AT(fork)},
    {"plan", KEY_FLAG, AT(plan)},
    {"timeout", KEY_DURATION, AT(timeout)},
    {"memory_limit", KEY_SIZE, AT(memory_limit), .least = 1 << 20},
    {"python", KEY_PYTHON, AT(python)},
    {"path", KEY_PATHS, AT(path)},
    {"requires", KEY_NAMES, AT(required)},
    {"env", KEY_ENVIRONMENT, AT(env)},
    {"oom", .section = oom_keys},
    {"golden", KEY_PATH, AT(golden)},
    {"old_outputs", KEY_PATH, AT(old_outputs)},
    {"tolerance", KEY_TOLERANCE, AT(tolerance)},
    {"expect", KEY_EXPECT, AT(expect)},
    {"fail_on", KEY_KINDS, AT(fail_on)},
    {0},
};
