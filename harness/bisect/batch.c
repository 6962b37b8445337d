#include "bisect/batch.h"

#include "util/clock.h"
#include "util/files.h"

static bool prepare(struct revisions *revisions, size_t revision, const char *folder, struct batch *batch)
{
    g_autofree char *work = path_join(folder, "work"), *logs = path_join(folder, "logs");
    g_autofree char *log = g_strdup_printf("%s/%s.log", logs, revisions->items[revision].label);
    struct error err;
    double started = clock_seconds();
    bool ok = folder_make(work, &err) && folder_make(logs, &err) &&
              revisions->prepare(revisions, revision, &(struct build){work, log, &err});
    batch->build_seconds = clock_seconds() - started;
    if (!ok)
        text_setf(&batch->untestable, "%s (logs/%s)", err.message, path_name(log));
    return revisions->ready[revision] = ok;
}

/* Adds the checkout's counterpart of a folder that lies in the user's tree. */
static void add_counterpart(GString *path, const char *folder, const struct revisions *revisions)
{
    g_autofree char *absolute = path_absolute(folder), *real = realpath(absolute, NULL);
    const char *inside = path_below(revisions->tree, real ? real : absolute);
    if (inside)
        g_string_append_printf(path, ":%s/%s", revisions->checkout, inside);
}

/* Folders of the user's tree on the module path would give every commit the same code. Their counterparts go
 * first; the folders stay, for what git does not track. */
static void redirect_module_path(struct scenario *scenario, const struct revisions *revisions)
{
    static const char variable[] = "PYTHONPATH=";
    const char *inherited = getenv("PYTHONPATH");
    list_foreach (setting, scenario->env)
        if (g_str_has_prefix(setting, variable))
            inherited = setting + strlen(variable);
    g_autoptr(GString) path = g_string_new("");
    g_autofree char *folders = g_strdup(inherited);
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        if (folder[0])
            add_counterpart(path, folder, revisions);
    list_foreach (folder, scenario->path)
        add_counterpart(path, folder, revisions);
    if (path->len && inherited && inherited[0])
        g_string_append_printf(path, ":%s", inherited);
    if (path->len) /* the last setting wins */
        list_add(&scenario->env, g_strconcat(variable, revisions->checkout, path->str, NULL));
}

struct batch *batch_run(struct revisions *revisions, size_t revision, const char *folder,
                        const struct scenario *scenario, struct campaign_options options,
                        struct result **result)
{
    const struct revision *item = &revisions->items[revision];
    struct batch *batch = NEW(batch, item->name, .seed = (int64_t)options.seed, .trials = -1,
                              .build_seconds = -1, .seconds = -1, .tries = -1, .hits = -1, .clean = -1);
    if (!revisions->ready[revision] && !prepare(revisions, revision, folder, batch))
        return batch;
    AUTO_OBJECT struct scenario *adapted = object_copy(scenario);
    if (revisions->checkout)
        redirect_module_path(adapted, revisions);
    options.checkout = revisions->checkout;
    options.python = item->python;
    double started = clock_seconds();
    *result = campaign_run(adapted, &options);
    batch->seconds = clock_seconds() - started;
    batch->trials = (*result)->trials;
    /* The reason, not the verdict: a finding turns "broken" into "fail". It may be a whole traceback. */
    const char *reason = (*result)->reason;
    g_autofree char *why = text_last_line(reason ? reason : "");
    if (reason || (!batch->trials && !(*result)->findings.count))
        text_set(&batch->untestable, why[0] ? why : "no trial ran");
    return batch;
}

void batch_remove_builds(const char *folder)
{
    g_autofree char *work = path_join(folder, "work");
    folder_remove(work);
}
