/* `at` holds the values that the statements bind: the run, then the series, then the finding. */
#include "results/history_record.h"

#include "results/database.h"
#include "results/rate.h"
#include "util/files.h"
#include "util/object_json.h"

static void set_text(json_t *at, const char *name, const char *text)
{
    json_object_set_new(at, name, json_text(text ? text : ""));
}

static bool was_tested(const struct result *result)
{
    return result->verdict != VERDICT_SKIPPED &&
           (result->verdict != VERDICT_BROKEN || result->findings.count);
}

/* Trials under one Python say nothing of a finding under another, so each has its own series. A new patch
 * release stays in the same one: "3.13.1t" gives "3.13t". */
static void enter_series(struct database *db, json_t *at, const struct result *result)
{
    const char *version = result->environment ? result->environment->version : "";
    size_t major = strcspn(version, "."),
           minor = version[major] ? 1 + strspn(version + major + 1, "0123456789") : 0;
    const char *rest = version + major + minor;
    json_object_set_new(
        at, "setting",
        json_textf("%.*s%s", (int)(major + minor), version, rest + strspn(rest, ".0123456789")));
    set_text(at, "scenario", result->name);
    json_object_set_new(at, "trials", json_integer(result->trials));
    database_run(db, "INSERT OR IGNORE INTO series (scenario, setting) VALUES (:scenario, :setting)", at);
    database_run(db, "SELECT series FROM series WHERE scenario = :scenario AND setting = :setting", at);
}

/* Its id and then its aliases, for `number` up to the count of those. */
static const char *id_of(const struct finding *finding, size_t number)
{
    return number ? finding->aliases.items[number - 1] : finding->id;
}

static bool find_finding(struct database *db, json_t *at, const struct finding *finding)
{
    for (size_t i = 0; i <= finding->aliases.count; i++) {
        set_text(at, "alias", id_of(finding, i));
        if (database_run(db, "SELECT finding FROM aliases WHERE id = :alias", at))
            return true;
    }
    return false;
}

static void store_finding(struct database *db, json_t *at, const struct finding *finding)
{
    if (!find_finding(db, at, finding)) {
        database_run(db, "INSERT INTO findings (first_run) VALUES (:run)", at);
        database_run(db, "SELECT last_insert_rowid() AS finding", at);
    }
    set_text(at, "id", finding->id);
    set_text(at, "kind", finding->kind->name);
    set_text(at, "title", finding->title);
    set_text(at, "folder", finding->folder);
    database_run(
        db,
        "UPDATE findings SET id = :id, kind = :kind, title = :title, folder = :folder, last_run = :run"
        " WHERE finding = :finding",
        at);
    for (size_t i = 0; i <= finding->aliases.count; i++) {
        set_text(at, "alias", id_of(finding, i));
        database_run(db, "INSERT OR IGNORE INTO aliases SELECT :alias, :finding WHERE :alias != ''", at);
    }
}

static void store_sighting(struct database *db, json_t *at, const struct finding *finding)
{
    json_object_set_new(at, "hits", json_integer(finding->hits));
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
    json_auto_t *tracks = database_rows(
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
}

static void store_result(struct database *db, json_t *at, const struct result *result)
{
    database_run(db, "INSERT OR IGNORE INTO trials VALUES (:series, :run, :trials)", at);
    list_foreach (finding, result->findings) {
        store_finding(db, at, finding);
        store_sighting(db, at, finding);
    }
    if (result->verdict != VERDICT_BROKEN && result->complete)
        store_absences(db, at);
}

/* The series' last runs up to this one, oldest first, with the finding's rate in each. */
static void add_past_runs(struct database *db, const json_t *at, struct past_runs *runs)
{
    json_auto_t *rows = database_rows(
        db,
        "SELECT started, nullif(revision, '') AS \"commit\", hits, trials FROM (SELECT run, started,"
        " revision, trials, ifnull((SELECT hits FROM hits WHERE series = :series AND finding = :finding AND"
        " run = runs.run), 0) AS hits FROM trials JOIN runs USING (run) WHERE series = :series AND"
        " run <= :run AND NOT pruned ORDER BY run DESC LIMIT 60) ORDER BY run",
        at);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct past_run *run = list_add(runs, object_from_json(&past_run_shape, json_array_get(rows, i)));
        struct interval rate = rate_interval(run->hits, run->trials);
        run->low = rate.low;
        run->high = rate.high;
    }
}

static void annotate_finding(struct database *db, json_t *at, struct finding *finding)
{
    if (!find_finding(db, at, finding) ||
        !database_run(
            db, "SELECT status FROM hits WHERE series = :series AND finding = :finding AND run = :run", at))
        return;
    object_free(finding->history);
    finding->history = NEW(finding_history, .status = json_get_text(at, "status"));
    add_past_runs(db, at, &finding->history->runs);
}

static void annotate_result(struct database *db, json_t *at, struct result *result)
{
    list_foreach (finding, result->findings)
        annotate_finding(db, at, finding);
    json_auto_t *rows =
        database_rows(db,
                      "SELECT finding, id, kind, title FROM tracks JOIN findings USING (finding)"
                      " WHERE series = :series AND gone_run = :run ORDER BY id",
                      at);
    object_free(result->history);
    result->history = json_array_size(rows) ? NEW(result_history, .gone = {0}) : NULL;
    for (size_t i = 0; result->history && i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        json_object_set(at, "finding", json_object_get(row, "finding"));
        json_object_del(row, "finding");
        struct gone_finding *gone =
            list_add(&result->history->gone, object_from_json(&gone_finding_shape, row));
        add_past_runs(db, at, &gone->runs);
    }
}

/* The run's folder as seen from the database's, so that the two can move together. NULL where it is
 * elsewhere. */
static char *folder_beside(const char *database, const char *run)
{
    g_autofree char *parent = path_folder(database);
    g_autofree char *root = realpath(parent, NULL), *real = realpath(run, NULL);
    return root && real ? g_strdup(path_below(root, real)) : NULL;
}

bool history_record(struct run_folder *run, const char *database, struct error *err)
{
    struct summary *summary = run->summary;
    if (database && summary_is_partial(summary))
        strings_add_once(&summary->notes,
                         "A shard is not recorded in the history; give --history to gilroy merge.");
    const char *path = database ? database : DEFAULT_HISTORY;
    g_autofree char *folder = folder_beside(path, run->path);
    bool made_there = folder && !strchr(folder, '/');
    if (summary_is_partial(summary) || !summary->complete || (!database && !made_there))
        return true;
    struct database *db = database_open(path, DATABASE_CREATE, err);
    if (!db)
        return false;
    json_auto_t *at = json_object();
    set_text(at, "run_folder", folder);
    set_text(at, "run_id", summary->run_id);
    set_text(at, "started", summary->started);
    set_text(at, "revision", summary->commit);
    bool recorded = database_run(db, "SELECT run FROM runs WHERE run_id = :run_id", at);
    if (!recorded) {
        database_run(db,
                     "INSERT INTO runs (run_id, started, revision, folder)"
                     " VALUES (:run_id, :started, :revision, :run_folder)",
                     at);
        database_run(db, "SELECT last_insert_rowid() AS run", at);
    }
    list_foreach (result, summary->scenarios) {
        if (!was_tested(result))
            continue;
        enter_series(db, at, result);
        if (!recorded)
            store_result(db, at, result);
        annotate_result(db, at, result);
    }
    return database_close(db, err);
}
