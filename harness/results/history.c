#include "results/history.h"

#include "results/database.h"
#include "results/run_folder.h"
#include "util/files.h"
#include "util/object_json.h"

static const struct member track_members[] = {
    MEMBER(track, id, ALWAYS),           MEMBER(track, kind, ALWAYS),
    MEMBER(track, title, ALWAYS),        MEMBER(track, status, ALWAYS),
    MEMBER(track, scenario, ALWAYS),     MEMBER(track, setting, ALWAYS),
    MEMBER(track, first_seen, ALWAYS),   MEMBER(track, last_seen, ALWAYS),
    MEMBER(track, last_clean, NULLABLE), MEMBER(track, folder, NULLABLE),
    MEMBER(track, hits, ALWAYS),         MEMBER(track, trials, ALWAYS),
    MEMBER(track, clean_trials, ALWAYS),
};
static DEFINE_SHAPE(track);

/* Where a finding's folder goes when its last run is pruned. NULL for an id that is no safe name. */
static char *kept_name(const json_t *finding)
{
    const char *id = json_get_text(finding, "id");
    return id[0] && !strpbrk(id, "/.") ? g_strdup_printf("pruned/findings/%s", id) : NULL;
}

static char *folder_left(const char *root, const json_t *row)
{
    const char *run = json_get_text(row, "run_folder"), *inside = json_get_text(row, "folder");
    g_autofree char *own = run[0] && inside[0] ? path_join(run, inside) : NULL, *kept = kept_name(row);
    g_autofree char *real_own = summary_path_inside(root, own), *real_kept = summary_path_inside(root, kept);
    return real_own || real_kept ? path_join(root, real_own ? own : kept) : NULL;
}

bool history_list(const char *database, struct tracks *tracks, struct error *err)
{
    struct database *db = database_open(database, DATABASE_READ, err);
    if (!db)
        return false;
    json_auto_t *rows = database_rows(
        db, "SELECT id, kind, title, status, scenario, setting, hits, trials, clean_trials, last_clean,"
            " first.started AS first_seen, last.started AS last_seen, holder.folder AS run_folder,"
            " findings.folder FROM tracks JOIN findings USING (finding) JOIN series USING (series)"
            " JOIN runs first ON first.run = tracks.first_run JOIN runs last ON last.run = tracks.last_run"
            " JOIN runs holder ON holder.run = findings.last_run"
            " ORDER BY instr('new back known gone', status), tracks.last_run DESC, scenario, setting, id");
    g_autofree char *root = path_folder(database);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct track *track = list_add(tracks, object_from_json(&track_shape, json_array_get(rows, i)));
        g_autofree char *folder = folder_left(root, json_array_get(rows, i));
        text_set(&track->folder, folder);
    }
    return database_close(db, err);
}

char *history_last_clean(const char *database, const char *id, struct error *err)
{
    struct database *db = database_open(database, DATABASE_READ, err);
    if (!db)
        return NULL;
    database_set_text(db, "id", id);
    bool found =
        database_run(db, "SELECT last_clean FROM aliases JOIN tracks USING (finding)"
                         " WHERE id = lower(:id) ORDER BY last_clean IS NULL, last_run DESC LIMIT 1");
    g_autofree char *commit = g_strdup(database_text(db, "last_clean"));
    bool ok =
        database_close(db, err) && (found || error_set(err, "%s: no finding has the id %s", database, id));
    return ok ? g_steal_pointer(&commit) : NULL;
}

static bool keep_findings(struct database *db, const char *folder, const char *root, struct pruned *pruned,
                          struct error *err)
{
    json_auto_t *findings = database_rows(db, "SELECT id, folder FROM findings WHERE last_run = :run");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        g_autofree char *name = kept_name(finding);
        g_autofree char *from = summary_finding_folder(folder, json_get_text(finding, "folder"));
        g_autofree char *to = from && name ? path_join(root, name) : NULL;
        if (to && !summary_copy_finding(from, to, err))
            return false;
        pruned->findings += to != NULL;
    }
    return true;
}

/* The database only says where to look: a folder goes if it is under `root` and still holds this run. */
static bool remove_run(struct database *db, const json_t *run, const char *root, struct pruned *pruned,
                       struct error *err)
{
    g_autofree char *folder = summary_path_inside(root, json_get_text(run, "folder"));
    AUTO_OBJECT struct summary *summary = folder ? summary_load(folder, IGNORED) : NULL;
    if (!summary || !text_equals(summary->run_id, json_get_text(run, "run_id")))
        return true;
    AUTO_CLOSE int lock = run_folder_lock(folder, err);
    if (lock < 0 || !keep_findings(db, folder, root, pruned, err))
        return false;
    folder_remove(folder);
    pruned->folders++;
    return !path_exists(folder) || error_set(err, "cannot remove all of %s", folder);
}

bool history_prune(const char *database, int64_t keep, struct pruned *pruned, struct error *err)
{
    *pruned = (struct pruned){0};
    struct database *db = database_open(database, DATABASE_CHANGE, err);
    if (!db)
        return false;
    g_autofree char *root = path_folder(database);
    database_set_number(db, "keep", keep);
    json_auto_t *runs = database_rows(
        db, "SELECT run, run_id, folder FROM runs WHERE NOT pruned ORDER BY run DESC LIMIT -1 OFFSET :keep");
    bool ok = true;
    for (size_t i = json_array_size(runs); ok && i-- > 0;) {
        const json_t *run = json_array_get(runs, i);
        database_set_number(db, "run", json_get_integer(run, "run"));
        ok = remove_run(db, run, root, pruned, err);
        /* The run's own row stays, so that recording it again still counts once. */
        if (ok)
            database_run(db, "UPDATE runs SET pruned = 1 WHERE run = :run");
        pruned->runs += ok;
    }
    database_run(db, "DELETE FROM hits WHERE run IN (SELECT run FROM runs WHERE pruned);"
                     "DELETE FROM margins WHERE run IN (SELECT run FROM runs WHERE pruned);"
                     /* A scenario's newest run may yet turn out to be its last clean one. */
                     "DELETE FROM trials WHERE run IN (SELECT run FROM runs WHERE pruned)"
                     " AND run < (SELECT max(run) FROM trials AS newer WHERE newer.series = trials.series)");
    return database_close(db, err) && ok;
}
