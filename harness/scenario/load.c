#include "scenario/load.h"

#include "scenario/field.h"
#include "scenario/launcher.h"
#include "scenario/parse.h"
#include "scenario/ready.h"
#include "scenario/value.h"
#include "util/files.h"

/* A key of the user's own may hold what aliases refer to, unless it looks like a misspelling of ours. */
static bool only_holds_anchors(const struct node *key, const struct node *value, const char *const *names)
{
    bool reused = value->reused;
    for (size_t i = 0; i < value->count; i++)
        reused |= value->values[i]->reused;
    return g_str_has_prefix(key->text, "x-") || (reused && !value_suggest(key->text, names));
}

static bool has_key(const struct key *keys, const char *name)
{
    while (keys && keys->name && !text_equals(keys->name, name))
        keys++;
    return keys && keys->name;
}

/* Replaces the error for an unknown key where there is a better one. */
static bool refuse_misplaced(const struct node *key, const char *under)
{
    /* `nth` is in two sections, and far more often meant for the later. */
    const struct key *section = NULL;
    for (const struct key *top = scenario_keys; top->name; top++)
        section = has_key(top->section, key->text) ? top : section;
    if (section)
        return node_fail(key, "\"%s\" belongs under \"%s\"; check its indentation", key->text, section->name);
    if (under && has_key(scenario_keys, key->text))
        return node_fail(key, "\"%s\" does not belong under \"%s\"; check its indentation", key->text, under);
    return false;
}

static bool read_section(struct scenario *scenario, const struct node *mapping, const struct key *keys,
                         const char *under)
{
    if (!node_require(mapping, NODE_MAPPING, under ? under : "a scenario"))
        return false;
    AUTO(strings) names = {0};
    for (const struct key *key = keys; key->name; key++)
        strings_add(&names, key->name);
    for (size_t i = 0; i < mapping->count; i++) {
        const struct node *given = mapping->keys[i], *value = mapping->values[i];
        if (!under && only_holds_anchors(given, value, WORDS_OF(names)))
            continue;
        int choice = node_choose(given, "key", under, WORDS_OF(names));
        if (choice < 0)
            return refuse_misplaced(given, under);
        if (node_is_null(value))
            continue;
        const struct key *key = &keys[choice];
        g_autofree char *name = under ? g_strconcat(under, ".", key->name, NULL) : g_strdup(key->name);
        if (!(key->section ? read_section(scenario, value, key->section, name)
                           : field_read(scenario, key, name, value)))
            return false;
    }
    return true;
}

/* A key that belongs to one mode implies that mode. */
static bool settle_fault_mode(const struct node *oom, struct scenario *scenario)
{
    struct fault_settings *settings = &scenario->oom;
    const char *decided_by = node_find(oom, "mode") ? "mode" : NULL;
    if (!oom)
        return true;
    for (const struct key *key = oom_keys; key->name; key++) {
        const struct node *value = node_find(oom, key->name);
        if (!value || !key->mode || (key->mode == FAULT_SWEEP && !settings->every))
            continue;
        if (decided_by && settings->mode != key->mode)
            return node_fail(value, "oom.%s belongs to mode %s, but oom.%s chooses mode %s", key->name,
                             fault_mode_names[key->mode], decided_by, fault_mode_names[settings->mode]);
        settings->mode = key->mode;
        decided_by = decided_by ? decided_by : key->name;
    }
    if (!decided_by)
        settings->mode = scenario->oom_threads ? FAULT_RANDOM : FAULT_SWEEP;
    if (settings->mode == FAULT_BUDGET && !node_find(oom, "budget"))
        return node_fail(node_find(oom, "mode"), "mode budget needs a size, such as budget: 256MiB");
    if (settings->max_size && settings->min_size > settings->max_size)
        return node_fail(node_find(oom, "min_size"), "oom.min_size is larger than oom.max_size");
    return true;
}

static bool imply_each_test(struct scenario *scenario)
{
    scenario->each_test |=
        scenario->plan && launcher_count_pytest(scenario) && !scenario->drive && !scenario->ready;
    return true;
}

static bool check_subject(const struct node *root, const struct scenario *scenario)
{
    if (!scenario->workload && !scenario->program.count)
        return node_fail(root, "a scenario needs \"workload: FILE.py\", or a \"program\" or \"command\"");
    if (scenario->workload && scenario->program.count)
        return node_fail(node_find(root, scenario->is_command ? "command" : "program"),
                         "a scenario has a workload or a program, not both");
    const char *of_server = scenario->drive ? "drive" : "ready";
    if (scenario->workload && (scenario->drive || scenario->ready))
        return node_fail(node_find(root, of_server), "%s is for a server, which is a program or a command",
                         of_server);
    const char *of_suite = scenario->test ? "test" : "each_test";
    if (scenario_steps_tests(scenario) &&
        (!launcher_count_pytest(scenario) || scenario->drive || scenario->ready))
        return node_fail(node_find(root, of_suite),
                         "%s is for a test suite, as with command: [pytest, tests]", of_suite);
    if (scenario_steps_tests(scenario) &&
        (scenario->host == HOST_CALLBACK || !scenario->inference_threads || scenario->fill))
        return node_fail(node_find(root, of_suite), "%s does not go with %s", of_suite,
                         scenario->fill                ? "fill"
                         : scenario->inference_threads ? "host callback"
                                                       : "no inference thread");
    AUTO(ready) ready = {0};
    struct error why;
    if (!ready_parse(scenario->ready, &ready, &why))
        return node_fail(node_find(root, "ready"), "ready %s", why.message);
    if (scenario->workload && !scenario->inference_threads)
        return node_fail(node_find(node_find(root, "threads"), "inference"),
                         "threads.inference is 0, so nothing would call step()");
    return true;
}

/* `hold` implies the schedule. Its two threads take their turns with nothing else going on. */
static bool settle_races(const struct node *root, struct scenario *scenario)
{
    const struct node *hold = node_find(root, "hold"), *schedule = node_find(root, "schedule");
    if (hold && !scenario->hold.function)
        return node_fail(hold, "hold needs the function that makes the write, as in hold: {function: NAME}");
    if (hold && schedule && scenario->schedule != SCHEDULE_RACES)
        return node_fail(schedule, "hold belongs to schedule races, not %s",
                         schedule_names[scenario->schedule]);
    if (hold)
        scenario->schedule = SCHEDULE_RACES;
    const char *clash = scenario_is_unchanged(scenario)
                            ? "a program; it needs a workload's steps, so use blind"
                        : scenario->oom.mode || scenario->oom_threads ? "failed allocations"
                        : scenario->churn_threads                     ? "churn threads"
                        : scenario->memory_checks                     ? "memory_checks"
                        : scenario->plan && hold                      ? "plan: true"
                                                                      : NULL;
    return scenario->schedule != SCHEDULE_RACES || !clash ||
           node_fail(schedule ? schedule : hold, "schedule races does not go with %s", clash);
}

/* Each takes its own steps on one thread, with nothing else going on. */
static bool check_audit(const struct node *root, const struct scenario *scenario)
{
    const char *key = scenario->audit ? "audit" : "fill";
    const char *clash = scenario_is_unchanged(scenario) && !(scenario->drive && scenario->audit) ? "a program"
                        : scenario->audit && scenario->fill                                      ? "fill"
                        : scenario->inference_threads + scenario->churn_threads + scenario->oom_threads > 1
                            ? "several threads"
                        : scenario->oom.mode                   ? "failed allocations"
                        : scenario->schedule == SCHEDULE_RACES ? "schedule races"
                        : scenario->memory_checks              ? "memory_checks"
                        : scenario->plan                       ? "plan: true, which has it as a part"
                                                               : NULL;
    return (!scenario->audit && !scenario->fill) || !clash ||
           node_fail(node_find(root, key), "%s does not go with %s", key, clash);
}

const char *scenario_needs_threads(const struct scenario *scenario)
{
    uint32_t of_threads = WAY_BIT(WAY_FIRST_CALLS) | WAY_BIT(WAY_FORK_DURING);
    bool only_of_threads = scenario->provoke && !(scenario->provoke & ~of_threads) && !scenario->plan;
    return scenario_is_unchanged(scenario)        ? "a program, which has threads of its own or none"
           : scenario->inference_threads > 1      ? "several inference threads"
           : scenario->schedule == SCHEDULE_RACES ? "schedule races"
           : only_of_threads                      ? "a provocation that needs several threads"
                                                  : NULL;
}

/* A provocation chooses when threads run, and is judged by steps that nothing else has harmed. */
static bool settle_provocations(const struct node *root, struct scenario *scenario)
{
    const struct node *single = node_find(root, "single_threaded"),
                      *threads = node_find(node_find(root, "threads"), "inference");
    const char *clash = scenario_is_unchanged(scenario) ? "a program; it needs a workload's steps"
                        : scenario->oom.mode || scenario->oom_threads ? "failed allocations"
                        : scenario->schedule == SCHEDULE_SERIAL       ? "schedule serial"
                        : scenario->schedule == SCHEDULE_RACES        ? "schedule races"
                        : scenario->audit || scenario->fill           ? "audit or fill"
                                                                      : NULL;
    if (scenario->provoke && clash)
        return node_fail(node_find(root, "provoke"), "provoke does not go with %s", clash);
    if (scenario->provoke && !scenario->plan && !single && threads && scenario->inference_threads == 1)
        scenario->single_threaded = true;
    clash = scenario->single_threaded ? scenario_needs_threads(scenario) : NULL;
    return !clash || node_fail(single ? single : threads, "%s does not go with %s",
                               single ? "single_threaded" : "one inference thread", clash);
}

struct scenario *scenario_parse(const char *path, const char *bytes, size_t size, struct error *err)
{
    g_autofree char *stem = path_stem(path);
    AUTO_OBJECT struct scenario *scenario = scenario_new(stem);
    scenario->file = path_absolute(path);
    g_autofree char *folder = path_folder(scenario->file);
    AUTO(document) document = {.path = path, .folder = folder, .err = err};
    bool ok = parse_document(&document, bytes, size) &&
              read_section(scenario, document.root, scenario_keys, NULL) && imply_each_test(scenario) &&
              check_subject(document.root, scenario) &&
              settle_fault_mode(node_find(document.root, "oom"), scenario) &&
              settle_races(document.root, scenario) && check_audit(document.root, scenario) &&
              settle_provocations(document.root, scenario);
    return ok ? g_steal_pointer(&scenario) : NULL;
}

struct scenario *scenario_load(const char *path, struct error *err)
{
    size_t size = 0;
    g_autofree char *bytes = file_read(path, MAX_DOCUMENT_BYTES, &size, err);
    return bytes ? scenario_parse(path, bytes, size, err) : NULL;
}
