#include "report/reproducer.h"

#include <math.h>

#include "finding/rank.h"
#include "report/embed.h"
#include "scenario/load.h"
#include "util/files.h"
#include "util/json.h"

EMBED(driver_script, "script/driver.py");
EMBED(steps_script, "script/steps.py");
EMBED(growth_script, "script/growth.py");
EMBED(failure_script, "script/failure.py");
#define EMPTY_SETTINGS "SETTINGS: dict[str, Any] = {}"
/* A hold needs two, and luck needs more. */
enum { THREADS_FOR_A_RACE = 4 };

void reproducer_free(struct reproducer *reproducer)
{
    g_free(reproducer->script);
    g_free(reproducer->command);
}

static bool can_compare(const struct finding *finding)
{
    const struct mismatch *mismatch = finding->mismatch;
    return !mismatch ||
           (mismatch->reference != REFERENCE_GOLDEN && mismatch->reference != REFERENCE_AGAINST &&
            !finding->unwritten && mismatch->output && *mismatch->output);
}

/* The shim stands in for the malloc family, and PYTHONMALLOC sends Python's requests there. */
static bool can_fail(const struct finding *finding)
{
    const struct fault *fault = finding->fault;
    list_foreach (detail, finding->details)
        if (text_equals(detail->label, "allocation") && g_str_has_prefix(detail->text, "mmap"))
            return false;
    return fault && fault->injected && !text_equals(fault->allocator, allocator_names[ALLOCATOR_DEVICE]);
}

/* For Python's own blocks too, which a free-threaded build can't give. */
static bool needs_plain_malloc(const struct finding *finding)
{
    return (finding->leak && finding->leak->resource == RESOURCE_MEMORY) ||
           (finding->fault && text_equals(finding->fault->allocator, allocator_names[ALLOCATOR_PYTHON]));
}

/* What follows the driver in the finding's script, or NULL where it can have none. */
static const char *ending_for(const struct finding_record *record, const struct scenario *scenario)
{
    const struct finding *finding = record->finding;
    bool is_free_threaded = record->environment && strchr(record->environment->version, 't');
    if (is_free_threaded && needs_plain_malloc(finding))
        return NULL;
    if (!scenario->workload || scenario->directory || scenario->host == HOST_CALLBACK ||
        finding_needs_event(finding) || !can_compare(finding) || finding_is(finding, KIND_LOCK_ORDER))
        return NULL;
    if (finding_is(finding, KIND_LEAK))
        return finding->leak && finding->leak->resource != RESOURCE_DEVICE ? growth_script : NULL;
    if (finding_is(finding, KIND_OOM))
        return can_fail(finding) ? failure_script : NULL;
    return steps_script;
}

/* The bounds that the finding was judged by are stored in its words alone. With none, values must be equal.
 */
static double bound_of(const struct mismatch *mismatch, const char *label)
{
    const char *at = mismatch ? g_strrstr(mismatch->summary, label) : NULL;
    double bound = at ? g_ascii_strtod(at + strlen(label), NULL) : 0;
    return isfinite(bound) ? bound : 0;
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
    const struct mismatch *mismatch = finding->mismatch;
    json_t *settings = json_pack("{so si so so sI so sb sf sf}", "workload", json_text(workload), "threads",
                                 threads > 1 ? MAX(threads, THREADS_FOR_A_RACE) : 1, "cases", cases, "order",
                                 order, "seed", (json_int_t)(record->trial ? record->trial->seed : 0),
                                 "output", json_text(mismatch ? mismatch->output : ""), "has_expect",
                                 mismatch && mismatch->reference == REFERENCE_EXPECT, "atol",
                                 bound_of(mismatch, "(atol "), "rtol", bound_of(mismatch, ", rtol "));
    if (finding->fault)
        json_object_set_new(settings, "size", json_integer(finding->fault->size));
    if (finding->leak) {
        json_object_set_new(settings, "resource", json_string(resource_names[finding->leak->resource]));
        json_object_set_new(settings, "per_step", json_real(finding->leak->per_step));
        json_object_set_new(settings, "new_threads", json_boolean(scenario->audit == AUDIT_MODE_THREADS));
    }
    return settings;
}

/* A JSON string in ASCII is also one of Python's. */
static char *script_with(json_t *settings, const char *ending)
{
    g_autofree char *text = json_dumps(settings, JSON_ENSURE_ASCII);
    json_t *string = json_string(text);
    g_autofree char *literal = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    json_decref(settings);
    const char *start = strstr(driver_script, "from __future__"), *place = strstr(start, EMPTY_SETTINGS);
    const char *import = strstr(ending, "\nfrom driver import ");
    return g_strdup_printf("%.*sSETTINGS = __import__(\"json\").loads(%s)%s\n\n%.*s%s", (int)(place - start),
                           start, literal, place + strlen(EMPTY_SETTINGS), (int)(import - ending), ending,
                           strchr(import + 1, '\n') + 1);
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
    if (needs_plain_malloc(finding))
        g_string_append(command, " PYTHONMALLOC=malloc");
    /* That allocator checks for the GIL, and for freed blocks. */
    else if (finding->kind->only_native)
        g_string_append(command, " PYTHONMALLOC=debug");
    return g_string_free(g_string_append(command, " python " REPRODUCER_FILE), false);
}

struct reproducer reproducer_make(const struct finding_record *record, const char *folder,
                                  const char *scenario_file)
{
    g_autofree char *top = path_absolute(folder), *path = path_join(top, scenario_file);
    AUTO_OBJECT struct scenario *scenario = scenario_load(path, IGNORED);
    const char *ending = scenario && record->finding ? ending_for(record, scenario) : NULL;
    const char *workload = ending ? path_below(top, scenario->workload) : NULL;
    if (!workload)
        return (struct reproducer){0};
    return (struct reproducer){script_with(settings_of(record, scenario, workload), ending),
                               command_for(record->finding, scenario)};
}
