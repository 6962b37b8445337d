#include "bisect/quarry.h"

#include <string.h>

#include "results/finding.h"

static bool fits(const struct wish *wish, const json_t *finding)
{
    if (wish->id && !json_finding_has_id(wish->finding, wish->id))
        return json_finding_has_id(finding, wish->id);
    if (wish->finding)
        return hunt_matches(&(struct hunt){wish->finding, NULL, wish->likeness}, finding);
    for (size_t i = 0; i < json_array_size(wish->expect); i++)
        if (json_finding_meets(finding, json_array_get(wish->expect, i)))
            return true;
    return !json_array_size(wish->expect) && !json_get_flag(finding, "minor");
}

json_t *quarry_candidates(const struct wish *wish, const json_t *result)
{
    const json_t *findings = json_object_get(result, "findings");
    json_t *candidates = json_array();
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        if (wish->finding && !wish->id && json_finding_is_same(wish->finding, finding)) {
            json_array_clear(candidates);
            json_array_append(candidates, finding);
            break;
        }
        if (fits(wish, finding))
            json_array_append(candidates, finding);
    }
    return candidates;
}

json_t *quarry_first_new(const json_t *candidates, const json_t *good_result, enum likeness likeness)
{
    const json_t *old = json_object_get(good_result, "findings");
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        struct hunt hunt = {json_array_get(candidates, i), candidates, likeness};
        bool is_old = false;
        for (size_t j = 0; j < json_array_size(old); j++)
            is_old |= hunt_matches(&hunt, json_array_get(old, j));
        if (!is_old)
            return json_array_get(candidates, i);
    }
    return NULL;
}

void quarry_adapt_scenario(struct scenario *scenario, const json_t *finding)
{
    /* A batch ends at its first unexpected finding. A leak alone is minor unless it is expected. */
    objects_free(&scenario->expect);
    bool leak = strcmp(json_get_text(finding, "kind"), "leak") == 0;
    if (leak)
        list_add(&scenario->expect, NEW(expectation, .kind = {(char *[]){"leak", NULL}, 1}));
    /* Allocations are numbered and placed differently in each build, so one failure becomes a sweep. */
    if (scenario->oom.mode == FAULT_NTH) {
        scenario->oom.mode = FAULT_SWEEP;
        scenario->oom.nth = scenario->oom.site = 0;
    }
    if (quarry_needs_whole_campaigns(scenario))
        scenario->trials = 0;
}

int64_t quarry_round_up(const struct scenario *scenario, int64_t trials)
{
    int threads = scenario->inference_threads + scenario->churn_threads + scenario->oom_threads;
    bool in_turn = scenario->schedule == SCHEDULE_MIXED && (threads > 1 || scenario->program.count);
    int64_t round = in_turn ? SCHEDULE_COUNT - 1 : 1;
    return (trials + round - 1) / round * round;
}

bool quarry_needs_whole_campaigns(const struct scenario *scenario)
{
    return scenario->plan || scenario->oom.mode == FAULT_SWEEP;
}
