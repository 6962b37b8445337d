#include "bisect/batch.h"

#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/files.h"

static bool prepare(const struct testing *testing, size_t revision, json_t *batch)
{
    struct revisions *revisions = testing->revisions;
    char *work = path_join(testing->folder, "work"), *logs = path_join(testing->folder, "logs");
    char *log = g_strdup_printf("%s/%s.log", logs, revisions->items[revision].label);
    struct workshop workshop = {work, log, campaign_interrupted};
    struct error err;
    double started = clock_seconds();
    bool ok = folder_make(work, &err) && folder_make(logs, &err) &&
              revisions->kind->prepare(revisions, revision, &workshop, &err);
    revisions->ready[revision] = ok;
    json_object_set_new(batch, "build_seconds", json_real(clock_seconds() - started));
    if (!ok)
        json_object_set_new(batch, "untestable", json_textf("%s (logs/%s)", err.message, path_name(log)));
    free(log);
    free(logs);
    free(work);
    return ok;
}

/* Adds the checkout's counterpart of a folder that lies in the user's tree. */
static void add_counterpart(struct strings *path, const char *folder, const struct testbed *testbed)
{
    char *absolute = path_absolute(folder), *real = realpath(absolute, NULL);
    const char *known = real ? real : absolute;
    size_t length = strlen(testbed->original);
    if (g_str_has_prefix(known, testbed->original) && known[length] == '/')
        list_add(path, g_strdup_printf("%s%s", testbed->checkout, known + length));
    free(real);
    free(absolute);
}

/* Folders of the user's tree on the module path would give every commit the same code. Their counterparts go
 * first; the folders stay, for what git does not track. */
static void redirect_module_path(struct scenario *scenario, const struct testbed *testbed)
{
    static const char variable[] = "PYTHONPATH=";
    const char *inherited = getenv("PYTHONPATH");
    struct strings path = {0};
    for (size_t i = 0; i < scenario->env.count; i++)
        if (g_str_has_prefix(scenario->env.items[i], variable))
            inherited = scenario->env.items[i] + strlen(variable);
    char *folders = g_strdup(inherited), *value = g_strdup(testbed->checkout);
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        if (folder[0])
            add_counterpart(&path, folder, testbed);
    for (size_t i = 0; i < scenario->path.count; i++)
        add_counterpart(&path, scenario->path.items[i], testbed);
    if (path.count && inherited && inherited[0])
        strings_add(&path, inherited);
    for (size_t i = 0; i < path.count; i++) {
        char *longer = g_strdup_printf("%s:%s", value, path.items[i]);
        free(value);
        value = longer;
    }
    if (path.count)
        list_add(&scenario->env, g_strdup_printf("%s%s", variable, value)); /* the last setting wins */
    strings_free(&path);
    free(value);
    free(folders);
}

/* A reason may be a whole traceback, whose last line says the most. */
static json_t *last_line(const char *text)
{
    size_t end = strlen(text), start;
    while (end && strchr(" \n", text[end - 1]))
        end--;
    for (start = end; start && text[start - 1] != '\n';)
        start--;
    return end ? json_textf("%.*s", (int)(end - start), text + start) : json_string("no trial ran");
}

json_t *testing_run(const struct testing *testing, size_t revision, const struct scenario *scenario,
                    struct campaign_options options, json_t **batch)
{
    const struct revisions *revisions = testing->revisions;
    *batch = json_pack("{s:o, s:I}", "revision", json_text(revisions->items[revision].name), "seed",
                       (json_int_t)options.seed);
    if (!revisions->ready[revision] && !prepare(testing, revision, *batch))
        return NULL;
    struct testbed testbed = revisions->kind->testbed(revisions, revision);
    struct scenario *adapted = scenario_copy(scenario);
    if (testbed.checkout)
        redirect_module_path(adapted, &testbed);
    options.checkout = testbed.checkout;
    options.python = testbed.python ? testbed.python : options.python;
    double started = clock_seconds();
    json_t *result = campaign_run(adapted, &options);
    scenario_free(adapted);
    json_object_set_new(*batch, "seconds", json_real(clock_seconds() - started));
    json_object_set_new(*batch, "trials", json_integer(json_get_integer(result, "trials")));
    bool empty = !json_get_integer(result, "trials") && !json_array_size(json_object_get(result, "findings"));
    /* The reason, not the verdict: a finding turns "broken" into "fail". */
    if (json_object_get(result, "reason") || empty)
        json_object_set_new(*batch, "untestable", last_line(json_get_text(result, "reason")));
    return result;
}

void testing_clear(const struct testing *testing)
{
    char *work = path_join(testing->folder, "work");
    folder_remove(work);
    free(work);
}
