#include "scenario/scenario.h"

const char *const host_names[HOST_COUNT + 1] = {"native", "callback", "python"};
const char *const schedule_names[SCHEDULE_COUNT + 1] = {"mixed",  "plain", "delays",
                                                        "serial", "blind", "races"};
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
    MEMBER(scenario, drive, ANY_BYTES),
    MEMBER(scenario, ready, ANY_BYTES),
    MEMBER(scenario, test, ANY_BYTES),
    MEMBER(scenario, directory, ANY_BYTES),
    MEMBER(scenario, params, ANY_BYTES),
    MEMBER(scenario, order, UNSTORED),
    MEMBER(scenario, hold.function, ANY_BYTES),
    MEMBER(scenario, python, ANY_BYTES),
    MEMBER(scenario, path, ANY_BYTES),
    MEMBER(scenario, required, ANY_BYTES),
    MEMBER(scenario, env, ANY_BYTES),
    MEMBER(scenario, golden, ANY_BYTES),
    MEMBER(scenario, old_outputs, ANY_BYTES),
    OBJECTS(scenario, tolerance, bound, UNSTORED),
    OBJECTS(scenario, expect, expectation, UNSTORED),
};
static DEFINE_SHAPE(scenario);

struct scenario *scenario_new(const char *name)
{
    return NEW(scenario, (char *)name, .inference_threads = 1, .churn = CHURN_BOTH, .guard = true,
               .fork = true, .oom.probability = 0.01);
}

bool scenario_steps_tests(const struct scenario *scenario)
{
    return scenario->test || scenario->each_test;
}

bool scenario_is_unchanged(const struct scenario *scenario)
{
    return scenario->program.count && !scenario_steps_tests(scenario);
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

/* The length of the part of a name that starts there: ".score" or "[0]". */
static size_t part_length(const char *name)
{
    const char *end = *name == '[' ? strchr(name, ']') : NULL;
    return end ? (size_t)(end - name) + 1 : 1 + strcspn(name + 1, ".[");
}

/* How closely an entry names a leaf, or what holds it; 0 for not at all. Each part counts, and one that is
 * spelt out counts a little more than [*] or .* does. */
static size_t closeness(const char *entry, const char *output, const char *whole)
{
    if (!g_str_has_prefix(entry, whole) || !g_str_has_prefix(output, whole))
        return 0;
    size_t score = 1;
    for (entry += strlen(whole), output += strlen(whole); *entry; output += part_length(output)) {
        size_t length = part_length(entry);
        bool quoted = length > 4 && entry[0] == '[' && strchr("'\"", entry[1]);
        g_autofree char *part = g_strndup(entry, length),
                        *own = g_strndup(output, *output ? part_length(output) : 0);
        g_autofree char *dotted = quoted ? g_strdup_printf(".%.*s", (int)length - 4, entry + 2) : NULL;
        bool named = text_equals(part, own) || (dotted && text_equals(dotted, own));
        if (!*own || !(named || text_equals(part, "[*]") || text_equals(part, ".*")))
            return 0;
        score += MAX_DIMENSIONS + named;
        entry += length;
    }
    return score;
}

struct tolerance scenario_tolerance(const struct scenario *scenario, const char *output, const char *whole)
{
    struct tolerance tolerance = narrow(TOLERANCE_DEFAULT, scenario, ALL_OUTPUTS);
    for (size_t done = 0;;) {
        const char *next = NULL;
        size_t least = SIZE_MAX;
        list_foreach (bound, scenario->tolerance) {
            size_t score = bound->output ? closeness(bound->output, output, whole) : 0;
            if (score > done && score <= least) {
                least = score;
                next = bound->output;
            }
        }
        if (!next)
            return tolerance;
        tolerance = narrow(tolerance, scenario, next);
        done = least;
    }
}
