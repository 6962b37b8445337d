#include "bisect/sought.h"

#include <stdlib.h>
#include <string.h>

#include "results/finding.h"
#include "results/summary.h"

/* A trial goes on after these, so it still shows whether the hunted bug is there. */
static const char *const survivable_kinds[] = {"gil-violation", "leak", "mismatch"};

static bool same_text(const json_t *left, const json_t *right, const char *key)
{
    return strcmp(json_get_text(left, key), json_get_text(right, key)) == 0;
}

static bool same_function(const json_t *left, const json_t *right)
{
    char *ours = function_bare_name(json_get_text(left, "function"));
    char *theirs = function_bare_name(json_get_text(right, "function"));
    bool same = ours[0] && strcmp(ours, theirs) == 0;
    free(theirs);
    free(ours);
    return same;
}

/* Up to the tags, versions and hashes that builds add. */
static bool same_module(const json_t *left, const json_t *right)
{
    const char *ours = json_get_text(left, "module"), *theirs = json_get_text(right, "module");
    size_t length = strcspn(ours, ".-");
    return length == strcspn(theirs, ".-") && strncmp(ours, theirs, length) == 0;
}

/* Lines inside a library move between releases, so the workload's own line is the one to compare. */
static const json_t *outermost_line(const json_t *finding)
{
    const json_t *stack = json_object_get(finding, "python_stack");
    return json_array_size(stack) ? json_array_get(stack, json_array_size(stack) - 1)
                                  : json_object_get(finding, "python");
}

static bool same_line(const json_t *left, const json_t *right)
{
    return same_text(left, right, "function") &&
           json_get_integer(left, "line") == json_get_integer(right, "line");
}

static bool same_place(const json_t *left, const json_t *right)
{
    const json_t *ours = json_object_get(left, "culprit"), *theirs = json_object_get(right, "culprit");
    bool native = json_is_object(ours) && json_is_object(theirs);
    return same_text(left, right, "signal") && same_line(outermost_line(left), outermost_line(right)) &&
           (native ? same_module(ours, theirs) : same_text(left, right, "title"));
}

/* A loop is sampled in a different function each time. */
static bool same_loop(const json_t *left, const json_t *right)
{
    return strcmp(json_get_text(left, "kind"), "hang") == 0 &&
           same_module(json_object_get(left, "culprit"), json_object_get(right, "culprit")) &&
           same_text(json_object_get(left, "python"), json_object_get(right, "python"), "function");
}

bool hunt_matches(const struct hunt *hunt, const json_t *finding)
{
    if (json_finding_is_same(hunt->finding, finding))
        return true;
    for (size_t i = 0; i < json_array_size(hunt->beside); i++)
        if (json_finding_is_same(json_array_get(hunt->beside, i), finding))
            return false;
    if (hunt->likeness == LIKE_BY_ID || !same_text(hunt->finding, finding, "kind"))
        return false;
    return same_function(json_object_get(hunt->finding, "culprit"), json_object_get(finding, "culprit")) ||
           same_loop(hunt->finding, finding) ||
           (hunt->likeness == LIKE_BY_PLACE && same_place(hunt->finding, finding));
}

static bool ends_its_trial(const json_t *finding)
{
    bool survivable = json_get_flag(finding, "minor");
    for (size_t i = 0; i < COUNT_OF(survivable_kinds); i++)
        survivable |= strcmp(json_get_text(finding, "kind"), survivable_kinds[i]) == 0;
    return !survivable || json_get_text(finding, "signal")[0];
}

static void list_finding(json_t *batch, const char *key, const json_t *finding)
{
    json_array_append_new(json_list(batch, key),
                          json_pack("{s:s, s:s, s:s}", "id", json_get_text(finding, "id"), "kind",
                                    json_get_text(finding, "kind"), "title",
                                    json_get_text(finding, "title")));
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value > most ? most : value < least ? least : value;
}

void hunt_tally(const struct hunt *hunt, const json_t *result, bool as_one, json_t *batch)
{
    const json_t *findings = json_object_get(result, "findings");
    int64_t tries = json_get_integer(result, "trials"), hits = 0, ended = 0;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (hunt_matches(hunt, finding)) {
            hits += clamp(json_get_integer(finding, "hits"), 1, INT32_MAX);
            if (!json_finding_is_same(hunt->finding, finding))
                list_finding(batch, "renamed", finding);
        } else {
            ended += ends_its_trial(finding) ? json_get_integer(finding, "hits") : 0;
            if (!json_get_flag(finding, "minor"))
                list_finding(batch, "others", finding);
        }
    }
    if (hits && !tries)
        tries = 1;
    hits = clamp(hits, 0, tries);
    int64_t clean = clamp(tries - hits - ended, json_get_integer(result, "clean_trials"), tries);
    clean = clamp(clean, 0, tries - hits);
    if (as_one) {
        tries = tries > 0;
        hits = hits > 0;
        clean = !hits && clean > 0 && json_is_complete(result);
    }
    json_object_set_new(batch, "tries", json_integer(tries));
    json_object_set_new(batch, "hits", json_integer(hits));
    json_object_set_new(batch, "clean", json_integer(clean));
}
