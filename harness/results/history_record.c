/* history_record.c: adds a run to the history, and tells the run which findings are new, known, gone or back.
 * `at` holds the values that the statements bind: the run, then the series, then the finding. */
#include <stdlib.h>
#include <string.h>

#include "results/database.h"
#include "results/rate.h"
#include "results/run_folder.h"
#include "util/files.h"

static void copy_text(json_t *to, const char *name, const json_t *from, const char *key)
{
    json_object_set_new(to, name, json_text(json_get_text(from, key)));
}

static bool was_tested(const json_t *scenario)
{
    return !scenario_is(scenario, "skipped") &&
           (!scenario_is(scenario, "broken") || json_array_size(json_object_get(scenario, "findings")));
}

/* Trials under one Python say nothing of a finding under another, so each has its own series. A new patch
 * release stays in the same one: "3.13.1t" gives "3.13t". */
static void enter_series(struct database *db, json_t *at, const json_t *scenario)
{
    const char *version = json_get_text(json_object_get(scenario, "environment"), "version");
    size_t major = strcspn(version, "."),
           minor = version[major] ? 1 + strspn(version + major + 1, "0123456789") : 0;
    const char *rest = version + major + minor;
    json_object_set_new(
        at, "setting",
        json_textf("%.*s%s", (int)(major + minor), version, rest + strspn(rest, ".0123456789")));
    copy_text(at, "scenario", scenario, "name");
    json_object_set_new(at, "trials", json_integer(json_get_integer(scenario, "trials")));
    database_run(db, "INSERT OR IGNORE INTO series (scenario, setting) VALUES (:scenario, :setting)", at);
    database_run(db, "SELECT series FROM series WHERE scenario = :scenario AND setting = :setting", at);
}

static json_t *ids_of(const json_t *finding)
{
    json_t *ids = json_pack("[s]", json_get_text(finding, "id"));
    json_array_extend(ids, json_object_get(finding, "aliases"));
    return ids;
}

static bool find_finding(struct database *db, json_t *at, const json_t *finding)
{
    json_t *ids = ids_of(finding);
    bool found = false;
    for (size_t i = 0; !found && i < json_array_size(ids); i++) {
        json_object_set(at, "alias", json_array_get(ids, i));
        found = database_run(db, "SELECT finding FROM aliases WHERE id = :alias", at);
    }
    json_decref(ids);
    return found;
}

static void store_finding(struct database *db, json_t *at, const json_t *finding)
{
    if (!find_finding(db, at, finding)) {
        database_run(db, "INSERT INTO findings (first_run) VALUES (:run)", at);
        database_run(db, "SELECT last_insert_rowid() AS finding", at);
    }
    static const char *const keys[] = {"id", "kind", "title", "folder"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        copy_text(at, keys[i], finding, keys[i]);
    database_run(
        db,
        "UPDATE findings SET id = :id, kind = :kind, title = :title, folder = :folder, last_run = :run"
        " WHERE finding = :finding",
        at);
    json_t *ids = ids_of(finding);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        json_object_set(at, "alias", json_array_get(ids, i));
        database_run(db, "INSERT OR IGNORE INTO aliases SELECT :alias, :finding WHERE :alias != ''", at);
    }
    json_decref(ids);
}

static void store_sighting(struct database *db, json_t *at, const json_t *finding)
{
    json_object_set_new(at, "hits", json_integer(json_get_integer(finding, "hits")));
    database_run(db,
                 "SELECT CASE WHEN first_run = :run THEN 'new' WHEN EXISTS (SELECT 1 FROM tracks WHERE"
                 " series = :series AND finding = :finding AND status = 'gone') THEN 'back' ELSE 'known' END"
                 " AS status FROM findings WHERE finding = :finding",
                 at);
    if (database_run(db, "SELECT 1 FROM hits WHERE series = :series AND finding = :finding AND run = :run",
                     at))
        return;
    database_run(db, "INSERT INTO hits VALUES (:series, :finding, :run, :hits, :status)", at);
    database_run(db,
                 "INSERT OR IGNORE INTO tracks (series, finding, status, first_run) VALUES"
                 " (:series, :finding, 'gone', :run)",
                 at);
    /* A first sighting, or the first since it was gone, starts the counts afresh. */
    database_run(
        db,
        "UPDATE tracks SET hits = 0, trials = 0, clean_trials = 0, last_clean = (SELECT revision FROM trials"
        " JOIN runs USING (run) WHERE series = :series AND run < :run AND run > ifnull(tracks.last_run, 0)"
        " AND trials > 0 AND revision NOT IN ('', :revision) ORDER BY run DESC LIMIT 1)"
        " WHERE series = :series AND finding = :finding AND status = 'gone'",
        at);
    database_run(db,
                 "UPDATE tracks SET status = :status, last_run = :run, hits = hits + :hits,"
                 " trials = trials + clean_trials + :trials, clean_trials = 0,"
                 " last_clean = nullif(last_clean, :revision) WHERE series = :series AND finding = :finding",
                 at);
}

static void store_absences(struct database *db, json_t *at)
{
    database_run(db,
                 "UPDATE tracks SET clean_trials = clean_trials + :trials, status = CASE status WHEN 'gone'"
                 " THEN 'gone' ELSE 'known' END WHERE series = :series AND last_run != :run",
                 at);
    json_t *tracks = database_rows(
        db,
        "SELECT finding, hits, trials, clean_trials FROM tracks WHERE series = :series AND status != 'gone'",
        at);
    for (size_t i = 0; i < json_array_size(tracks); i++) {
        const json_t *track = json_array_get(tracks, i);
        json_object_set(at, "finding", json_object_get(track, "finding"));
        if (rate_is_gone(json_get_integer(track, "hits"), json_get_integer(track, "trials"),
                         json_get_integer(track, "clean_trials")))
            database_run(db,
                         "UPDATE tracks SET status = 'gone', gone_run = :run"
                         " WHERE series = :series AND finding = :finding",
                         at);
    }
    json_decref(tracks);
}

static void store_scenario(struct database *db, json_t *at, const json_t *scenario)
{
    const json_t *findings = json_object_get(scenario, "findings");
    database_run(db, "INSERT OR IGNORE INTO trials VALUES (:series, :run, :trials)", at);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        store_finding(db, at, json_array_get(findings, i));
        store_sighting(db, at, json_array_get(findings, i));
    }
    if (!scenario_is(scenario, "broken") && summary_is_complete(scenario))
        store_absences(db, at);
}

/* The series' last runs up to this one, oldest first, with the finding's rate in each. */
static json_t *runs_of(struct database *db, const json_t *at)
{
    json_t *runs = database_rows(
        db,
        "SELECT started, nullif(revision, '') AS \"commit\", hits, trials FROM (SELECT run, started, "
        "revision, trials,"
        " ifnull((SELECT hits FROM hits WHERE series = :series AND finding = :finding AND run = runs.run), "
        "0) AS hits"
        " FROM trials JOIN runs USING (run) WHERE series = :series AND run <= :run AND NOT pruned"
        " ORDER BY run DESC LIMIT 60) ORDER BY run",
        at);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        struct interval rate = rate_interval(json_get_integer(run, "hits"), json_get_integer(run, "trials"));
        json_object_set_new(run, "low", json_real(rate.low));
        json_object_set_new(run, "high", json_real(rate.high));
    }
    return runs;
}

static void annotate_scenario(struct database *db, json_t *at, json_t *scenario)
{
    json_t *findings = json_object_get(scenario, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        if (find_finding(db, at, finding) &&
            database_run(
                db, "SELECT status FROM hits WHERE series = :series AND finding = :finding AND run = :run",
                at))
            json_object_set_new(
                finding, "history",
                json_pack("{s:s, s:o}", "status", json_get_text(at, "status"), "runs", runs_of(db, at)));
    }
    json_t *gone = database_rows(db,
                                 "SELECT finding, id, kind, title FROM tracks JOIN findings USING (finding)"
                                 " WHERE series = :series AND gone_run = :run ORDER BY id",
                                 at);
    for (size_t i = 0; i < json_array_size(gone); i++) {
        json_t *finding = json_array_get(gone, i);
        json_object_set(at, "finding", json_object_get(finding, "finding"));
        json_object_del(finding, "finding");
        json_object_set_new(finding, "runs", runs_of(db, at));
    }
    if (json_array_size(gone))
        json_object_set(json_table(scenario, "history"), "gone", gone);
    json_decref(gone);
}

/* The run's folder as seen from the database's, so that the two can move together. Empty where it is
 * elsewhere. */
static json_t *folder_beside(const char *database, const char *run)
{
    char *parent = path_folder(database), *root = realpath(parent, NULL), *real = realpath(run, NULL);
    bool inside = root && real && g_str_has_prefix(real, root) && real[strlen(root)] == '/';
    json_t *folder = json_text(inside ? real + strlen(root) + 1 : "");
    free(real);
    free(root);
    free(parent);
    return folder;
}

static bool record(struct run_folder *run, const char *database, struct error *err)
{
    struct database *db = database_open(database, DATABASE_CREATE, err);
    if (!db)
        return false;
    json_t *at = json_pack("{s:o}", "run_folder", folder_beside(database, run->path));
    copy_text(at, "run_id", run->summary, "run_id");
    copy_text(at, "started", run->summary, "started");
    copy_text(at, "revision", run->summary, "commit");
    bool recorded = database_run(db, "SELECT run FROM runs WHERE run_id = :run_id", at);
    if (!recorded) {
        database_run(db,
                     "INSERT INTO runs (run_id, started, revision, folder)"
                     " VALUES (:run_id, :started, :revision, :run_folder)",
                     at);
        database_run(db, "SELECT last_insert_rowid() AS run", at);
    }
    json_t *scenarios = json_object_get(run->summary, "scenarios");
    for (size_t i = 0; i < json_array_size(scenarios); i++) {
        json_t *scenario = json_array_get(scenarios, i);
        if (!was_tested(scenario))
            continue;
        enter_series(db, at, scenario);
        if (!recorded)
            store_scenario(db, at, scenario);
        annotate_scenario(db, at, scenario);
    }
    json_decref(at);
    return database_close(db, err);
}

bool history_record(struct run_folder *run, const char *database, struct error *err)
{
    if (database && summary_is_partial(run->summary))
        json_append_once(
            json_list(run->summary, "notes"),
            json_string("A shard is not recorded in the history; give --history to gilroy merge."));
    if (summary_is_partial(run->summary) || !summary_is_complete(run->summary))
        return true;
    if (database)
        return record(run, database, err);
    json_t *folder = folder_beside(DEFAULT_HISTORY, run->path);
    bool made_there = json_string_length(folder) && !strchr(json_string_value(folder), '/');
    json_decref(folder);
    return !made_there || record(run, DEFAULT_HISTORY, err);
}
