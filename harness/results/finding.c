#include "results/finding.h"

#include <stdlib.h>
#include <string.h>

/* Both run from the least harmful to the most. */
static const char *const outcomes[] = {"system-error", "hang",           "gil-violation",
                                       "crash",        "lasting-damage", "wrong-answer"};
static const char *const kinds[] = {"leak",     "exception", "hang",  "oom",
                                    "mismatch", "deadlock",  "crash", "gil-violation"};

static int place_in(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return (int)i + 1;
    return 0;
}

int outcome_harm(const char *outcome)
{
    return place_in(outcomes, COUNT_OF(outcomes), outcome);
}

static bool list_holds(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *item = json_string_value(json_array_get(list, i));
        if (item && strcmp(item, text) == 0)
            return true;
    }
    return false;
}

bool json_finding_has_id(const json_t *finding, const char *id)
{
    return id && id[0] &&
           (strcmp(json_get_text(finding, "id"), id) == 0 ||
            list_holds(json_object_get(finding, "aliases"), id));
}

bool json_finding_is_same(const json_t *left, const json_t *right)
{
    const json_t *aliases = json_object_get(left, "aliases");
    for (size_t i = 0; i < json_array_size(aliases); i++)
        if (json_finding_has_id(right, json_string_value(json_array_get(aliases, i))))
            return true;
    return json_finding_has_id(right, json_get_text(left, "id"));
}

static bool is_known(const json_t *finding)
{
    return json_is_string(json_object_get(finding, "known"));
}

bool json_finding_fails(const json_t *finding)
{
    return !json_get_flag(finding, "expected") && !json_get_flag(finding, "minor") && !is_known(finding);
}

static bool culprit_is(const json_t *culprit, const char *wanted)
{
    const char *function = json_get_text(culprit, "function");
    char *bare = function_bare_name(function), *tail = g_strdup_printf("::%s", wanted);
    bool same = strcmp(function, wanted) == 0 || strcmp(bare, wanted) == 0 || g_str_has_suffix(bare, tail) ||
                g_str_has_suffix(function, tail) || strstr(json_get_text(culprit, "module"), wanted);
    free(tail);
    free(bare);
    return same;
}

bool json_finding_meets(const json_t *finding, const json_t *expectation)
{
    const json_t *culprit = json_object_get(finding, "culprit"),
                 *wanted = json_object_get(expectation, "kind");
    const char *kind = json_get_text(finding, "kind");
    bool kind_fits = json_is_string(wanted) ? strcmp(json_string_value(wanted), kind) == 0
                                            : !json_array_size(wanted) || list_holds(wanted, kind);
    return json_is_object(expectation) && kind_fits &&
           culprit_is(culprit, json_get_text(expectation, "culprit")) &&
           strstr(json_get_text(culprit, "module"), json_get_text(expectation, "module")) &&
           strstr(json_get_text(finding, "title"), json_get_text(expectation, "title"));
}

/* Compared in order; more means more harmful. */
struct weight {
    int64_t keys[8];
};

static struct weight harm_of(const json_t *finding)
{
    const json_t *fault = json_object_get(finding, "fault");
    int outcome = outcome_harm(json_get_text(fault, "outcome"));
    return (struct weight){{
        !json_get_flag(finding, "minor"),
        !json_get_flag(finding, "expected"),
        !is_known(finding),
        place_in(kinds, COUNT_OF(kinds), json_get_text(finding, "kind")),
        /* Silent damage comes first whatever its size. Otherwise large requests are the ones that really
           fail. */
        outcome >= outcome_harm("lasting-damage") ? outcome : 0,
        json_get_integer(fault, "size"),
        outcome,
        ~json_get_integer(finding, "first_trial"),
    }};
}

static int compare_harm(const void *left, const void *right)
{
    const json_t *first = *(json_t *const *)left, *second = *(json_t *const *)right;
    struct weight ours = harm_of(first), theirs = harm_of(second);
    for (size_t i = 0; i < COUNT_OF(ours.keys); i++)
        if (ours.keys[i] != theirs.keys[i])
            return ours.keys[i] > theirs.keys[i] ? -1 : 1;
    return strcmp(json_get_text(first, "id"), json_get_text(second, "id"));
}

void json_findings_rank(json_t *findings)
{
    size_t count = json_array_size(findings);
    void **order = g_new0(void *, count + 1);
    for (size_t i = 0; i < count; i++)
        order[i] = json_incref(json_array_get(findings, i));
    qsort(order, count, sizeof *order, compare_harm);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(findings, i, order[i]);
    free(order);
}

bool json_is_complete(const json_t *summary)
{
    return !json_is_false(json_object_get(summary, "complete"));
}

bool json_is_partial(const json_t *summary)
{
    return json_get_integer(json_object_get(summary, "shard"), "count") > 1;
}

bool json_scenario_is(const json_t *scenario, const char *verdict)
{
    return strcmp(json_get_text(scenario, "verdict"), verdict) == 0;
}

bool json_mark_finding(json_t *finding, const json_t *expect, const struct known *known)
{
    bool expected = false;
    for (size_t i = 0; i < json_array_size(expect); i++)
        expected |= json_finding_meets(finding, json_array_get(expect, i));
    json_object_set_new(finding, "expected", json_boolean(expected));
    if (expected && strcmp(json_get_text(finding, "kind"), "leak") == 0)
        json_object_set_new(finding, "minor", json_false());
    AUTO_OBJECT struct finding *typed = object_from_json(&finding_shape, finding);
    const char *entry = known ? known_reason(known, typed) : NULL;
    if (entry)
        json_object_set_new(finding, "known", json_text(entry));
    else if (known)
        json_object_del(finding, "known");
    return json_finding_fails(finding);
}

static bool is_met(const json_t *expectation, const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (json_finding_meets(json_array_get(findings, i), expectation))
            return true;
    return false;
}

void json_judge(json_t *scenario, const struct known *known, bool partial)
{
    json_t *findings = json_list(scenario, "findings"), *expect = json_object_get(scenario, "expect");
    bool failed = false, broken = json_scenario_is(scenario, "broken");
    for (size_t i = 0; i < json_array_size(findings); i++)
        failed |= json_mark_finding(json_array_get(findings, i), expect, known);
    json_findings_rank(findings);
    json_object_del(scenario, "missing");
    if (json_scenario_is(scenario, "skipped"))
        return;
    bool whole = !partial && !broken && json_is_complete(scenario);
    for (size_t i = 0; whole && i < json_array_size(expect); i++) {
        if (!is_met(json_array_get(expect, i), findings)) {
            json_array_append(json_list(scenario, "missing"), json_array_get(expect, i));
            failed = true;
        }
    }
    json_object_set_new(scenario, "verdict", json_string(failed ? "fail" : broken ? "broken" : "pass"));
}

json_t *json_summary(struct run_folder *run)
{
    static json_t *mirror;
    if (!mirror)
        mirror = object_to_json(run->summary);
    json_object_set_new(mirror, "seconds", json_real(run->summary->seconds));
    return mirror;
}

struct run_folder *json_summary_sync(struct run_folder *run)
{
    struct summary *summary = object_from_json(&summary_shape, json_summary(run));
    object_free(run->summary);
    run->summary = summary;
    return run;
}
