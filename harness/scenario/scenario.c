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

/* A scenario is no object itself, since its paths and arguments may be any bytes. */
#define AT(member) offsetof(struct scenario, member)
static const size_t owned_texts[] = {AT(name), AT(file), AT(workload), AT(directory), AT(python), AT(golden)};
static const size_t owned_lists[] = {AT(program), AT(params), AT(path), AT(required), AT(env)};

struct scenario *scenario_new(const char *name)
{
    struct scenario *scenario = g_new0(struct scenario, 1);
    scenario->name = g_strdup(name);
    scenario->inference_threads = 1;
    scenario->churn_python = scenario->churn_malloc = true;
    scenario->guard = scenario->fork = true;
    scenario->oom.probability = 0.01;
    return scenario;
}

struct scenario *scenario_copy(const struct scenario *scenario)
{
    struct scenario *copy = g_new(struct scenario, 1);
    *copy = *scenario;
    for (size_t i = 0; i < COUNT_OF(owned_texts); i++) {
        char **text = G_STRUCT_MEMBER_P(copy, owned_texts[i]);
        *text = g_strdup(*text);
    }
    for (size_t i = 0; i < COUNT_OF(owned_lists); i++) {
        struct strings *list = G_STRUCT_MEMBER_P(copy, owned_lists[i]), original = *list;
        *list = (struct strings){0};
        list_foreach (text, original)
            strings_add(list, text);
    }
    copy->order = (struct numbers){0};
    list_foreach (number, scenario->order)
        list_add(&copy->order, number);
    copy->tolerance = (struct bounds_given){0};
    list_foreach (bound, scenario->tolerance)
        list_add(&copy->tolerance, object_copy(bound));
    copy->expect = (struct expectations){0};
    list_foreach (expectation, scenario->expect)
        list_add(&copy->expect, object_copy(expectation));
    return copy;
}

void scenario_free(struct scenario *scenario)
{
    if (!scenario)
        return;
    for (size_t i = 0; i < COUNT_OF(owned_texts); i++)
        g_free(G_STRUCT_MEMBER(char *, scenario, owned_texts[i]));
    for (size_t i = 0; i < COUNT_OF(owned_lists); i++)
        strings_free(G_STRUCT_MEMBER_P(scenario, owned_lists[i]));
    g_free(scenario->order.items);
    objects_free(&scenario->tolerance);
    objects_free(&scenario->expect);
    g_free(scenario);
}

void scenario_release(struct scenario **place)
{
    scenario_free(*place);
}

void scenarios_free(struct scenarios *list)
{
    list_foreach (scenario, *list)
        scenario_free(scenario);
    g_free(list->items);
    *list = (struct scenarios){0};
}

double scenario_bound(const struct scenario *scenario, const char *output, const char *name)
{
    list_foreach (bound, scenario->tolerance)
        if (text_equals(bound->output, output) && text_equals(bound->name, name))
            return bound->value;
    return text_equals(output, ALL_OUTPUTS) ? -1 : scenario_bound(scenario, ALL_OUTPUTS, name);
}

struct tolerance scenario_tolerance(const struct scenario *scenario, const char *output)
{
    return (struct tolerance){
        scenario_bound(scenario, output, "atol"), scenario_bound(scenario, output, "rtol"),
        scenario_bound(scenario, output, "share"), scenario_bound(scenario, output, "window")};
}
