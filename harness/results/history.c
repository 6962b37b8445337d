#include "results/history.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "results/database.h"
#include "results/run_folder.h"
#include "util/files.h"

/* Where a finding's folder goes when its last run is pruned. NULL for an id that is no safe name. */
static char *kept_name(const json_t *finding)
{
    const char *id = json_get_text(finding, "id");
    return id[0] && !strpbrk(id, "/.") ? g_strdup_printf("pruned/findings/%s", id) : NULL;
}

static json_t *folder_left(const char *root, const json_t *row)
{
    const char *run = json_get_text(row, "run_folder"), *inside = json_get_text(row, "folder");
    char *names[] = {run[0] && inside[0] ? path_join(run, inside) : NULL, kept_name(row)}, *path = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *real = summary_path_inside(root, names[i]);
        if (real && !path)
            path = path_join(root, names[i]);
        free(real);
        free(names[i]);
    }
    json_t *folder = json_text(path);
    free(path);
    return folder;
}

json_t *history_list(const char *database, struct error *err)
{
    struct database *db = database_open(database, DATABASE_READ, err);
    if (!db)
        return NULL;
    json_t *rows = database_rows(
        db,
        "SELECT id, kind, title, status, scenario, setting, hits, trials, clean_trials, last_clean,"
        " first.started AS first_seen, last.started AS last_seen, holder.folder AS run_folder, "
        "findings.folder"
        " FROM tracks JOIN findings USING (finding) JOIN series USING (series)"
        " JOIN runs first ON first.run = tracks.first_run JOIN runs last ON last.run = tracks.last_run"
        " JOIN runs holder ON holder.run = findings.last_run"
        " ORDER BY instr('new back known gone', status), tracks.last_run DESC, scenario, setting, id",
        NULL);
    char *root = path_folder(database);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        json_object_set_new(row, "folder", folder_left(root, row));
        json_object_del(row, "run_folder");
    }
    free(root);
    if (database_close(db, err))
        return rows;
    json_decref(rows);
    return NULL;
}

char *history_last_clean(const char *database, const char *id, struct error *err)
{
    struct database *db = database_open(database, DATABASE_READ, err);
    if (!db)
        return NULL;
    json_t *at = json_pack("{s:o}", "id", json_text(id));
    bool found =
        database_run(db,
                     "SELECT last_clean FROM aliases JOIN tracks USING (finding) WHERE id = lower(:id)"
                     " ORDER BY last_clean IS NULL, last_run DESC LIMIT 1",
                     at);
    bool ok =
        database_close(db, err) && (found || error_set(err, "%s: no finding has the id %s", database, id));
    char *commit = ok ? g_strdup(json_get_text(at, "last_clean")) : NULL;
    json_decref(at);
    return commit;
}

static bool keep_findings(struct database *db, const json_t *run, const char *folder, const char *root,
                          struct pruned *pruned, struct error *err)
{
    json_t *findings = database_rows(db, "SELECT id, folder FROM findings WHERE last_run = :run", run);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        char *from = summary_finding_folder(folder, json_get_text(finding, "folder")),
             *name = kept_name(finding);
        if (from && name) {
            char *to = path_join(root, name);
            ok = summary_copy_finding(from, to, err);
            pruned->findings++;
            free(to);
        }
        free(name);
        free(from);
    }
    json_decref(findings);
    return ok;
}

/* The database only says where to look: a folder goes if it lies under `root` and still holds that very run.
 */
static bool remove_run(struct database *db, const json_t *run, const char *root, struct pruned *pruned,
                       struct error *err)
{
    struct error ignored;
    char *folder = summary_path_inside(root, json_get_text(run, "folder"));
    AUTO_OBJECT struct summary *summary = folder ? summary_load(folder, &ignored) : NULL;
    bool ok = true;
    if (summary && text_equals(summary->run_id, json_get_text(run, "run_id"))) {
        int lock = run_folder_lock(folder, err);
        ok = lock >= 0 && keep_findings(db, run, folder, root, pruned, err);
        if (ok) {
            folder_remove(folder);
            ok = !path_exists(folder) || error_set(err, "cannot remove all of %s", folder);
            pruned->folders++;
        }
        if (lock >= 0)
            close(lock);
    }
    free(folder);
    return ok;
}

bool history_prune(const char *database, int64_t keep, struct pruned *pruned, struct error *err)
{
    *pruned = (struct pruned){0};
    struct database *db = database_open(database, DATABASE_CHANGE, err);
    if (!db)
        return false;
    char *root = path_folder(database);
    json_t *at = json_pack("{s:I}", "keep", (json_int_t)keep);
    json_t *runs = database_rows(
        db, "SELECT run, run_id, folder FROM runs WHERE NOT pruned ORDER BY run DESC LIMIT -1 OFFSET :keep",
        at);
    bool ok = true;
    for (size_t i = json_array_size(runs); ok && i-- > 0;) {
        json_t *run = json_array_get(runs, i);
        ok = remove_run(db, run, root, pruned, err);
        /* The run's own row stays, so that recording it again still counts once. */
        if (ok)
            database_run(db, "UPDATE runs SET pruned = 1 WHERE run = :run", run);
        pruned->runs += ok;
    }
    database_run(db, "DELETE FROM hits WHERE run IN (SELECT run FROM runs WHERE pruned)", at);
    /* A scenario's newest run may yet turn out to be its last clean one. */
    database_run(db,
                 "DELETE FROM trials WHERE run IN (SELECT run FROM runs WHERE pruned)"
                 " AND run < (SELECT max(run) FROM trials AS newer WHERE newer.series = trials.series)",
                 at);
    json_decref(runs);
    json_decref(at);
    free(root);
    return database_close(db, err) && ok;
}
