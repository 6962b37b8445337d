/* merge_scenario.c: adds up the shards' parts of one scenario. */
#include <string.h>

#include "results/finding.h"
#include "results/merge.h"
#include "results/summary.h"

static void keep_larger(json_t *whole, const json_t *part, const char *key)
{
    if (json_object_get(part, key) && json_get_integer(part, key) >= json_get_integer(whole, key))
        json_object_set_new(whole, key, json_integer(json_get_integer(part, key)));
}

static void unite(json_t *whole, const json_t *part, const char *key)
{
    const json_t *list = json_object_get(part, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        json_append_once(json_list(whole, key), json_deep_copy(json_array_get(list, i)));
}

/* The member of `list` that agrees with `like` in both keys, or NULL. */
static json_t *find_alike(const json_t *list, const json_t *like, const char *first, const char *second)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *member = json_array_get(list, i);
        bool alike = json_is_object(member);
        for (int j = 0; j < 2; j++) {
            const char *key = j ? second : first;
            const json_t *ours = json_object_get(member, key), *theirs = json_object_get(like, key);
            alike &= ours == theirs || json_equal(ours, theirs);
        }
        if (alike)
            return member;
    }
    return NULL;
}

static int outcome_weight(const json_t *result)
{
    const char *outcome = json_get_text(result, "outcome");
    return strcmp(outcome, "not-reached") == 0 ? -1 : outcome_harm(outcome);
}

static void add_sweep(json_t *sweeps, const json_t *part)
{
    json_t *whole = find_alike(sweeps, part, "allocator", "phase");
    if (!whole) {
        json_array_append_new(sweeps, json_deep_copy(part));
        return;
    }
    keep_larger(whole, part, "allocations");
    keep_larger(whole, part, "sites");
    json_add_integer(whole, "covered", json_get_integer(part, "covered"));
    json_t *results = json_list(whole, "results");
    const json_t *more = json_object_get(part, "results");
    for (size_t i = 0; i < json_array_size(more); i++) {
        json_t *result = json_array_get(more, i), *earlier = find_alike(results, result, "site", "site");
        if (!earlier || !json_object_get(result, "site")) {
            json_array_append_new(results, json_deep_copy(result));
            continue;
        }
        if (outcome_weight(result) >= 0 && outcome_weight(earlier) >= 0)
            json_add_integer(whole, "covered", -1);
        if (outcome_weight(result) > outcome_weight(earlier))
            json_object_update(earlier, result);
    }
}

static void add_places(json_t *finding, const json_t *other)
{
    const json_t *places = json_object_get(other, "places");
    for (size_t i = 0; i < json_array_size(places); i++) {
        const json_t *place = json_array_get(places, i);
        json_t *same = find_alike(json_list(finding, "places"), place, "function", "module");
        if (same)
            json_add_integer(same, "hits", json_get_integer(place, "hits"));
        else
            json_array_append_new(json_list(finding, "places"), json_deep_copy(place));
    }
}

/* More than 0 where `ours` is the worse sighting. */
static int compare_sightings(const json_t *ours, const json_t *theirs)
{
    if (json_get_flag(ours, "minor") != json_get_flag(theirs, "minor"))
        return json_get_flag(ours, "minor") ? -1 : 1;
    return outcome_weight(json_object_get(ours, "fault")) - outcome_weight(json_object_get(theirs, "fault"));
}

/* As in one run, the first sighting names the bug, and describes it unless a later one is worse. Returns the
 * one of the two that now stands for both. */
static json_t *join_findings(json_t *ours, json_t *theirs)
{
    bool earlier = json_get_integer(ours, "first_trial") <= json_get_integer(theirs, "first_trial");
    int worse = compare_sightings(ours, theirs);
    bool keep_ours = worse ? worse > 0 : earlier;
    json_t *kept = keep_ours ? ours : theirs, *other = keep_ours ? theirs : ours;
    json_t *ids = json_pack("[s, s]", json_get_text(kept, "id"), json_get_text(other, "id"));
    static const char *const of_the_first[] = {"id", "first_trial", "first_after"};
    for (size_t i = 0; keep_ours != earlier && i < COUNT_OF(of_the_first); i++)
        json_object_set(kept, of_the_first[i], json_object_get(other, of_the_first[i]));
    json_add_integer(kept, "hits", json_get_integer(other, "hits"));
    if (json_get_flag(other, "confirmed"))
        json_object_set_new(kept, "confirmed", json_true());
    add_places(kept, other);
    json_array_extend(ids, json_object_get(other, "aliases"));
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        if (id && id[0] && !json_finding_has_id(kept, id))
            json_array_append_new(json_list(kept, "aliases"), json_string(id));
    }
    json_decref(ids);
    return kept;
}

static void add_finding(json_t *findings, const json_t *part, const char *path)
{
    json_t *finding = json_deep_copy(part);
    json_object_set_new(finding, "from", json_text(path));
    json_object_del(finding, "history");
    /* Its aliases may tie together several that were apart until now. */
    for (size_t i = json_array_size(findings); i-- > 0;) {
        if (!json_finding_is_same(json_array_get(findings, i), finding))
            continue;
        json_t *joined = json_incref(join_findings(json_array_get(findings, i), finding));
        json_array_remove(findings, i);
        json_decref(finding);
        finding = joined;
    }
    json_array_append_new(findings, finding);
}

/* Broken in any shard is broken, and skipped takes all of them. The rest is judged anew. */
static void add_verdict(json_t *whole, const json_t *part)
{
    bool skipped = json_scenario_is(part, "skipped");
    bool broken = json_scenario_is(part, "broken") || (!skipped && json_get_text(part, "reason")[0]);
    if (json_scenario_is(whole, "broken") || (skipped && json_object_get(whole, "verdict")))
        return;
    json_object_set_new(whole, "verdict", json_string(broken ? "broken" : skipped ? "skipped" : "pass"));
    json_object_del(whole, "reason");
    if (broken || skipped)
        json_object_set_new(whole, "reason", json_text(json_get_text(part, "reason")));
}

void merge_scenario(json_t *whole, const json_t *part, const char *path)
{
    static const char *const copied[] = {"name", "file", "expect", "environment", "bad_input"};
    static const char *const summed[] = {"trials", "steps", "clean_trials"};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        if (!json_object_get(whole, copied[i]) && json_object_get(part, copied[i]))
            json_object_set_new(whole, copied[i], json_deep_copy(json_object_get(part, copied[i])));
    add_verdict(whole, part);
    for (size_t i = 0; i < COUNT_OF(summed); i++)
        if (json_object_get(part, summed[i]))
            json_add_integer(whole, summed[i], json_get_integer(part, summed[i]));
    json_object_set_new(whole, "seconds",
                        json_real(json_get_number(whole, "seconds") + json_get_number(part, "seconds")));
    keep_larger(whole, part, "planned_trials");
    keep_larger(whole, part, "next_trial");
    unite(whole, part, "notes");
    const char *name;
    json_t *trials;
    json_object_foreach (json_object_get(part, "parts"), name, trials)
        json_add_integer(json_table(whole, "parts"), name, json_integer_value(trials));
    const json_t *sweeps = json_object_get(part, "sweeps"), *findings = json_object_get(part, "findings");
    for (size_t i = 0; i < json_array_size(sweeps); i++)
        add_sweep(json_list(whole, "sweeps"), json_array_get(sweeps, i));
    for (size_t i = 0; i < json_array_size(findings); i++)
        add_finding(json_list(whole, "findings"), json_array_get(findings, i), path);
}
