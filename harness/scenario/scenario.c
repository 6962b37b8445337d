#include "scenario/scenario.h"

#include <stdlib.h>

/* What a scenario owns. */
#define AT(member) offsetof(struct scenario, member)
static const size_t owned_texts[] = {AT(name), AT(file), AT(workload), AT(directory), AT(python), AT(golden)};
static const size_t owned_lists[] = {AT(program), AT(path), AT(required), AT(env)};
static const size_t owned_tables[] = {AT(params), AT(order), AT(tolerance), AT(expect)};

static void *member_at(struct scenario *scenario, size_t offset)
{
    return (char *)scenario + offset;
}

struct scenario *scenario_new(const char *name)
{
    struct scenario *scenario = xcalloc(1, sizeof *scenario);
    scenario->name = g_strdup(name);
    scenario->inference_threads = 1;
    scenario->churn_python = scenario->churn_malloc = true;
    scenario->guard = scenario->fork = true;
    scenario->oom.probability = 0.01;
    return scenario;
}

struct scenario *scenario_copy(const struct scenario *scenario)
{
    struct scenario *copy = xcalloc(1, sizeof *copy);
    *copy = *scenario;
    for (size_t i = 0; i < COUNT_OF(owned_texts); i++) {
        char **text = member_at(copy, owned_texts[i]);
        *text = g_strdup(*text);
    }
    for (size_t i = 0; i < COUNT_OF(owned_lists); i++) {
        struct strings *list = member_at(copy, owned_lists[i]), original = *list;
        *list = (struct strings){0};
        for (size_t j = 0; j < original.count; j++)
            strings_add(list, original.items[j]);
    }
    for (size_t i = 0; i < COUNT_OF(owned_tables); i++) {
        json_t **table = member_at(copy, owned_tables[i]);
        *table = json_deep_copy(*table);
    }
    return copy;
}

void scenario_free(struct scenario *scenario)
{
    if (!scenario)
        return;
    for (size_t i = 0; i < COUNT_OF(owned_texts); i++)
        free(*(char **)member_at(scenario, owned_texts[i]));
    for (size_t i = 0; i < COUNT_OF(owned_lists); i++)
        strings_free(member_at(scenario, owned_lists[i]));
    for (size_t i = 0; i < COUNT_OF(owned_tables); i++)
        json_decref(*(json_t **)member_at(scenario, owned_tables[i]));
    free(scenario);
}

static double bound_for(const json_t *tolerances, const char *output, const char *key)
{
    const json_t *bound = json_object_get(json_object_get(tolerances, output), key);
    if (!bound)
        bound = json_object_get(json_object_get(tolerances, "*"), key);
    return bound ? json_number_value(bound) : -1;
}

struct tolerance scenario_tolerance(const struct scenario *scenario, const char *output)
{
    const json_t *all = scenario->tolerance;
    return (struct tolerance){bound_for(all, output, "atol"), bound_for(all, output, "rtol"),
                              bound_for(all, output, "share"), bound_for(all, output, "window")};
}
