#include "scenario/scenario.h"

const char *const host_names[HOST_COUNT + 1] = {"native", "callback", "python"};
const char *const schedule_names[SCHEDULE_COUNT + 1] = {"mixed", "plain", "delays", "serial"};
const char *const allocator_names[ALLOCATOR_COUNT + 1] = {"malloc", "python", "device"};
const char *const fault_mode_names[FAULT_MODE_COUNT + 1] = {"none", "sweep", "nth", "random", "budget"};
const char *const fault_phase_names[PHASE_COUNT + 1] = {"both", "first", "warm"};

static const struct member bound_members[] = {
    MEMBER(bound, output, OPTIONAL),
    MEMBER(bound, name, OPTIONAL),
    MEMBER(bound, value, ALWAYS),
};
DEFINE_SHAPE(bound);

/* Only what must be copied and freed: keys.c has the table for reading and writing. */
static const struct member scenario_members[] = {
    MEMBER(scenario, name, ANY_BYTES),
    MEMBER(scenario, file, ANY_BYTES),
    MEMBER(scenario, workload, ANY_BYTES),
    MEMBER(scenario, program, ANY_BYTES),
    MEMBER(scenario, directory, ANY_BYTES),
    MEMBER(scenario, params, ANY_BYTES),
    MEMBER(scenario, order, UNSTORED),
    MEMBER(scenario, python, ANY_BYTES),
    MEMBER(scenario, path, ANY_BYTES),
    MEMBER(scenario, required, ANY_BYTES),
    MEMBER(scenario, env, ANY_BYTES),
    MEMBER(scenario, golden, ANY_BYTES),
    OBJECTS(scenario, tolerance, bound, UNSTORED),
    OBJECTS(scenario, expect, expectation, UNSTORED),
};
static DEFINE_SHAPE(scenario);

struct scenario *scenario_new(const char *name)
{
    return NEW(scenario, (char *)name, .inference_threads = 1, .churn = CHURN_BOTH, .guard = true,
               .fork = true, .oom.probability = 0.01);
}

void scenarios_free(struct scenarios *list)
{
    objects_free(list);
}

double scenario_bound(const struct scenario *scenario, const char *output, const char *name)
{
    list_foreach (bound, scenario->tolerance)
        if (text_equals(bound->output, output) && text_equals(bound->name, name))
            return bound->value;
    return -1;
}

/* An entry chooses how its outputs are judged. A wider one only completes its bounds on single values, so an
 * `atol` for all does not undo one output's `cosine`, nor the other way round. */
static struct tolerance narrow(struct tolerance wider, const struct scenario *scenario, const char *output)
{
    struct tolerance own = {
        scenario_bound(scenario, output, "atol"),   scenario_bound(scenario, output, "rtol"),
        scenario_bound(scenario, output, "share"),  scenario_bound(scenario, output, "window"),
        scenario_bound(scenario, output, "cosine"), scenario_bound(scenario, output, "top_k"),
        scenario_bound(scenario, output, "psnr")};
    if (!tolerance_bounds_values(own))
        return tolerance_has_measure(own) ? own : wider;
    own.atol = own.atol < 0 ? wider.atol : own.atol;
    own.rtol = own.rtol < 0 ? wider.rtol : own.rtol;
    own.share = own.share < 0 ? wider.share : own.share;
    own.window = own.window < 0 ? wider.window : own.window;
    return own;
}

struct tolerance scenario_tolerance(const struct scenario *scenario, const char *output)
{
    return narrow(narrow(TOLERANCE_DEFAULT, scenario, ALL_OUTPUTS), scenario, output);
}
