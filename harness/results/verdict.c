#include "results/verdict.h"

#include <string.h>

#include "results/summary.h"

bool verdict_mark_finding(json_t *finding, const json_t *expect, const struct known *known)
{
    bool expected = false;
    for (size_t i = 0; i < json_array_size(expect); i++)
        expected |= json_finding_meets(finding, json_array_get(expect, i));
    json_object_set_new(finding, "expected", json_boolean(expected));
    if (expected && strcmp(json_get_text(finding, "kind"), "leak") == 0)
        json_object_set_new(finding, "minor", json_false());
    const struct known_entry *entry = known ? known_find(known, finding) : NULL;
    if (entry)
        json_object_set_new(finding, "known", json_text(entry->reason));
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

void verdict_judge_scenario(json_t *scenario, const struct known *known, bool partial)
{
    json_t *findings = json_list(scenario, "findings"), *expect = json_object_get(scenario, "expect");
    bool failed = false, broken = scenario_is(scenario, "broken");
    for (size_t i = 0; i < json_array_size(findings); i++)
        failed |= verdict_mark_finding(json_array_get(findings, i), expect, known);
    json_findings_rank(findings);
    json_object_del(scenario, "missing");
    if (scenario_is(scenario, "skipped"))
        return;
    bool whole = !partial && !broken && summary_is_complete(scenario);
    for (size_t i = 0; whole && i < json_array_size(expect); i++) {
        if (!is_met(json_array_get(expect, i), findings)) {
            json_array_append(json_list(scenario, "missing"), json_array_get(expect, i));
            failed = true;
        }
    }
    json_object_set_new(scenario, "verdict", json_string(failed ? "fail" : broken ? "broken" : "pass"));
}

static bool run_has_id(const json_t *summary, const char *id)
{
    const json_t *scenarios = json_object_get(summary, "scenarios");
    for (size_t i = 0; i < json_array_size(scenarios); i++) {
        const json_t *findings = json_object_get(json_array_get(scenarios, i), "findings");
        for (size_t j = 0; j < json_array_size(findings); j++)
            if (json_finding_has_id(json_array_get(findings, j), id))
                return true;
    }
    return false;
}

void verdict_note_stale_known(json_t *summary, const struct known *known)
{
    if (!known || summary_is_partial(summary) || !summary_is_complete(summary))
        return;
    for (size_t i = 0; i < known->count; i++) {
        const struct known_entry *entry = &known->entries[i];
        if (!run_has_id(summary, entry->id))
            json_append_once(json_list(summary, "notes"),
                             json_textf("%s:%d: known finding %s matched nothing in this run (%s).",
                                        known->path, entry->line, entry->id, entry->reason));
    }
}

enum exit_status verdict_exit_status(const json_t *summary)
{
    const json_t *scenarios = json_object_get(summary, "scenarios");
    bool failed = false, tested = false, whole = summary_is_complete(summary);
    for (size_t i = 0; i < json_array_size(scenarios); i++) {
        const json_t *scenario = json_array_get(scenarios, i);
        if (json_get_flag(scenario, "bad_input"))
            return EXIT_USAGE;
        if (scenario_is(scenario, "skipped"))
            continue;
        tested = true;
        failed |= scenario_is(scenario, "fail");
        whole &= scenario_is(scenario, "pass") && summary_is_complete(scenario);
    }
    return failed ? EXIT_FINDING : tested && whole ? EXIT_AS_EXPECTED : EXIT_UNTESTED;
}
