#include "report/reproducer.h"

#include "report/embed.h"
#include "scenario/load.h"
#include "util/files.h"
#include "util/json.h"

EMBED(script_template, "script/reproduce.py");
#define EMPTY_SETTINGS "SETTINGS: dict[str, Any] = {}"
/* A hold needs two, and luck needs more. */
enum { THREADS_FOR_A_RACE = 4 };

void reproducer_free(struct reproducer *reproducer)
{
    g_free(reproducer->script);
    g_free(reproducer->command);
}

static bool needs_only_steps(const struct finding *finding, const struct scenario *scenario)
{
    const struct mismatch *mismatch = finding->mismatch;
    bool is_event = finding->provocation && !text_equals(finding->provocation, "locks") &&
                    !text_equals(finding->provocation, "first-calls");
    bool can_compare =
        !mismatch || (mismatch->reference != REFERENCE_GOLDEN && mismatch->reference != REFERENCE_AGAINST &&
                      !finding->unwritten && mismatch->output && *mismatch->output);
    bool has_symptom = !finding_is(finding, KIND_LEAK) && !finding_is(finding, KIND_LOCK_ORDER) &&
                       !finding_is(finding, KIND_OOM);
    return scenario->workload && !scenario->directory && scenario->host != HOST_CALLBACK && !is_event &&
           can_compare && has_symptom;
}

/* A leaf's name begins with its result's. */
static json_t *whole_output(const struct mismatch *mismatch)
{
    g_autofree char *name = mismatch ? g_strndup(mismatch->output, strcspn(mismatch->output, ".[")) : NULL;
    return name ? json_text(name) : json_null();
}

static json_t *settings_of(const struct finding_record *record, const struct scenario *scenario,
                           const char *workload)
{
    const struct finding *finding = record->finding;
    json_t *cases = json_array(), *order = json_array();
    list_foreach (text, scenario->params)
        json_array_append_new(cases, json_loads(text, JSON_DECODE_ANY, NULL));
    list_foreach (number, scenario->order)
        json_array_append_new(order, json_integer(number));
    int threads = scenario->inference_threads;
    return json_pack("{so si so so sI so sb}", "workload", json_text(workload), "threads",
                     threads > 1 ? MAX(threads, THREADS_FOR_A_RACE) : 1, "cases", cases, "order", order,
                     "seed", (json_int_t)(record->trial ? record->trial->seed : 0), "output",
                     whole_output(finding->mismatch), "has_expect",
                     finding->mismatch && finding->mismatch->reference == REFERENCE_EXPECT);
}

/* A JSON string in ASCII is also one of Python's. */
static char *script_with(json_t *settings)
{
    g_autofree char *text = json_dumps(settings, JSON_ENSURE_ASCII);
    json_t *string = json_string(text);
    g_autofree char *literal = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    json_decref(settings);
    const char *place = strstr(script_template, EMPTY_SETTINGS);
    return g_strdup_printf("%.*sSETTINGS = __import__(\"json\").loads(%s)%s", (int)(place - script_template),
                           script_template, literal, place + strlen(EMPTY_SETTINGS));
}

static char *command_for(const struct finding *finding, const struct scenario *scenario)
{
    GString *command = g_string_new("env");
    list_foreach (variable, scenario->env) {
        g_autofree char *quoted = text_shell_quote(variable);
        g_string_append_printf(command, " %s", quoted);
    }
    if (scenario->path.count) {
        g_autofree char *path = g_strjoinv(":", scenario->path.items), *quoted = text_shell_quote(path);
        g_string_append_printf(command, " PYTHONPATH=%s", quoted);
    }
    /* That allocator checks for the GIL, and for freed blocks. */
    if (finding->kind->only_native)
        g_string_append(command, " PYTHONMALLOC=debug");
    return g_string_free(g_string_append(command, " python " REPRODUCER_FILE), false);
}

struct reproducer reproducer_make(const struct finding_record *record, const char *folder,
                                  const char *scenario_file)
{
    g_autofree char *top = path_absolute(folder), *path = path_join(top, scenario_file);
    AUTO_OBJECT struct scenario *scenario = scenario_load(path, IGNORED);
    const char *workload = scenario && record->finding && needs_only_steps(record->finding, scenario)
                               ? path_below(top, scenario->workload)
                               : NULL;
    if (!workload)
        return (struct reproducer){0};
    return (struct reproducer){script_with(settings_of(record, scenario, workload)),
                               command_for(record->finding, scenario)};
}
