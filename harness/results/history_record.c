/* The statements share their values: those of the run, then of a series, then of a finding. */
#include "results/history_record.h"

#include "results/database.h"
#include "results/rate.h"
#include "util/files.h"
#include "util/object_json.h"

static bool was_tested(const struct result *result)
{
    return result->verdict != VERDICT_SKIPPED &&
           (result->verdict != VERDICT_BROKEN || result_is_unfinished(result) || result->findings.count);
}

/* Trials under one Python say nothing of a finding under another, so each has its own series. A new patch
 * release stays in the same one: "3.13.1t" gives "3.13t". */
static void enter_series(struct database *db, const struct result *result)
{
    g_autoptr(GRegex) with_patch = g_regex_new("^([^.]*\\.[0-9]*)[.0-9]*", 0, 0, NULL);
    const char *version = result->environment ? result->environment->version : "";
    g_autofree char *setting = g_regex_replace(with_patch, version, -1, 0, "\\1", 0, NULL);
    database_set_text(db, "setting", setting);
    database_set_text(db, "scenario", result->name);
    database_set_number(db, "trials", result->trials);
    database_run(db, "INSERT OR IGNORE INTO series (scenario, setting) VALUES (:scenario, :setting);"
                     "SELECT series FROM series WHERE scenario = :scenario AND setting = :setting");
}

/* Runs `sql` with the finding's id and then each of its aliases as :alias, until it gives a row. */
static bool run_for_ids(struct database *db, const struct finding *finding, const char *sql)
{
    for (size_t i = 0; i <= finding->aliases.count; i++) {
        database_set_text(db, "alias", i ? finding->aliases.items[i - 1] : finding->id);
        if (database_run(db, sql))
            return true;
    }
    return false;
}

/* Two races may share the id of their harm, so a race also has aliases that only it can have. They begin with
 * "race ". Keys of other memory than static variables mean nothing beyond their workload. */
static bool run_for_race(struct database *db, const struct finding *finding, const char *sql)
{
    AUTO(strings) keys =
        finding->race->memory == RACE_STATIC ? race_keys(finding->race, true) : (struct strings){0};
    for (size_t i = 0; i <= keys.count; i++) {
        g_autofree char *alias = g_strconcat("race ", i ? keys.items[i - 1] : finding->id, NULL);
        database_set_text(db, "alias", alias);
        if (database_run(db, sql))
            return true;
    }
    return false;
}

static bool find_finding(struct database *db, const struct finding *finding)
{
    const char *by_alias = "SELECT finding FROM aliases WHERE id = :alias";
    if (!finding->race)
        return run_for_ids(db, finding, by_alias);
    /* The first race to be named takes over the record of its harm. */
    return run_for_race(db, finding, by_alias) ||
           run_for_ids(db, finding,
                       "SELECT finding FROM aliases WHERE id = :alias AND finding NOT IN"
                       " (SELECT finding FROM aliases WHERE id GLOB 'race *')");
}

static void store_finding(struct database *db, const struct finding *finding)
{
    if (!find_finding(db, finding))
        database_run(db,
                     "INSERT INTO findings (first_run) VALUES (:run); SELECT last_insert_rowid() AS finding");
    database_set_text(db, "id", finding->id);
    database_set_text(db, "kind", finding->kind->name);
    database_set_text(db, "title", finding->title);
    database_set_text(db, "folder", finding->folder);
    database_run(db, "UPDATE findings SET id = :id, kind = :kind, title = :title, folder = :folder,"
                     " last_run = :run WHERE finding = :finding");
    const char *add_alias = "INSERT OR IGNORE INTO aliases SELECT :alias, :finding WHERE :alias != ''";
    run_for_ids(db, finding, add_alias);
    if (finding->race)
        run_for_race(db, finding, add_alias);
}

/* Whether this run has seen it in this series. Then :status is what it was. */
static bool find_sighting(struct database *db)
{
    return database_run(
        db, "SELECT status FROM hits WHERE series = :series AND finding = :finding AND run = :run");
}

static void store_sighting(struct database *db, int64_t hits)
{
    database_set_number(db, "hits", hits);
    database_run(db,
                 "SELECT CASE WHEN first_run = :run THEN 'new' WHEN EXISTS (SELECT 1 FROM tracks WHERE"
                 " series = :series AND finding = :finding AND status = 'gone') THEN 'back' ELSE 'known' END"
                 " AS status FROM findings WHERE finding = :finding;"
                 "INSERT INTO hits VALUES (:series, :finding, :run, :hits, :status);"
                 "INSERT OR IGNORE INTO tracks (series, finding, status, first_run)"
                 " VALUES (:series, :finding, 'gone', :run);"
                 /* A first sighting, or the first since it was gone, starts the counts afresh. */
                 "UPDATE tracks SET hits = 0, trials = 0, clean_trials = 0, last_clean = (SELECT revision"
                 " FROM trials JOIN runs USING (run) WHERE series = :series AND run < :run AND trials > 0"
                 " AND run > ifnull(tracks.last_run, 0) AND revision NOT IN ('', :revision) ORDER BY run DESC"
                 " LIMIT 1) WHERE series = :series AND finding = :finding AND status = 'gone';"
                 "UPDATE tracks SET status = :status, last_run = :run, hits = hits + :hits,"
                 " trials = trials + clean_trials + :trials, clean_trials = 0,"
                 " last_clean = nullif(last_clean, :revision) WHERE series = :series AND finding = :finding");
}

static void store_absences(struct database *db)
{
    database_run(db, "UPDATE tracks SET clean_trials = clean_trials + :trials, status = CASE status WHEN"
                     " 'gone' THEN 'gone' ELSE 'known' END WHERE series = :series AND last_run != :run;"
                     "UPDATE tracks SET status = 'gone', gone_run = :run WHERE series = :series"
                     " AND status != 'gone' AND rate_is_gone(hits, trials, clean_trials)");
}

static void enter_margin(struct database *db, const struct margin *margin)
{
    database_set_text(db, "output", margin->output);
    database_set_text(db, "reference", reference_names[margin->reference]);
}

static void store_margin(struct database *db, const struct margin *margin)
{
    AUTO_OBJECT struct past_margin *past = NEW(past_margin, "", NULL, margin->measure, margin->used,
                                               margin->value, margin->limit, .exceeded = margin->exceeded);
    json_auto_t *json = object_to_json(past);
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    enter_margin(db, margin);
    database_set_text(db, "margin", text);
    database_run(db, "INSERT OR IGNORE INTO margins VALUES (:series, :output, :reference, :run, :margin)");
}

static void annotate_margin(struct database *db, struct margin *margin)
{
    enter_margin(db, margin);
    json_auto_t *rows = database_rows(
        db, "SELECT * FROM (SELECT run, started, revision, margin FROM margins JOIN runs USING (run) WHERE"
            " series = :series AND output = :output AND reference = :reference AND run <= :run"
            " AND NOT pruned ORDER BY run DESC LIMIT 60) ORDER BY run");
    objects_free(&margin->runs);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_auto_t *json = json_loads(json_get_text(row, "margin"), 0, NULL);
        if (!json_is_object(json))
            continue;
        struct past_margin *past = list_add(&margin->runs, object_from_json(&past_margin_shape, json));
        text_set(&past->started, json_get_text(row, "started"));
        text_set(&past->commit, *json_get_text(row, "revision") ? json_get_text(row, "revision") : NULL);
    }
}

static void store_result(struct database *db, const struct result *result)
{
    list_foreach (margin, result->margins)
        store_margin(db, margin);
    database_run(db, "INSERT OR IGNORE INTO trials VALUES (:series, :run, :trials)");
    list_foreach (finding, result->findings) {
        store_finding(db, finding);
        if (!find_sighting(db))
            store_sighting(db, finding->hits);
    }
    if (result->verdict != VERDICT_BROKEN && result->complete)
        store_absences(db);
}

/* The series' last runs up to this one, oldest first, with the finding's rate in each. */
static void add_past_runs(struct database *db, struct past_runs *runs)
{
    json_auto_t *rows = database_rows(
        db, "SELECT started, nullif(revision, '') AS \"commit\", hits, trials FROM (SELECT run, started,"
            " revision, trials, ifnull((SELECT hits FROM hits WHERE series = :series AND finding = :finding"
            " AND run = runs.run), 0) AS hits FROM trials JOIN runs USING (run) WHERE series = :series"
            " AND run <= :run AND NOT pruned ORDER BY run DESC LIMIT 60) ORDER BY run");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct past_run *run = list_add(runs, object_from_json(&past_run_shape, json_array_get(rows, i)));
        struct interval rate = rate_interval(run->hits, run->trials);
        run->low = rate.low;
        run->high = rate.high;
    }
}

static void annotate_finding(struct database *db, struct finding *finding)
{
    if (!find_finding(db, finding) || !find_sighting(db))
        return;
    object_free(finding->history);
    finding->history = NEW(finding_history, .status = database_text(db, "status"));
    add_past_runs(db, &finding->history->runs);
}

static void annotate_result(struct database *db, struct result *result)
{
    list_foreach (finding, result->findings)
        annotate_finding(db, finding);
    list_foreach (margin, result->margins)
        annotate_margin(db, margin);
    json_auto_t *rows =
        database_rows(db, "SELECT finding, id, kind, title FROM tracks JOIN findings USING"
                          " (finding) WHERE series = :series AND gone_run = :run ORDER BY id");
    object_free(result->history);
    result->history = json_array_size(rows) ? NEW(result_history, .gone = {0}) : NULL;
    for (size_t i = 0; result->history && i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        database_set_number(db, "finding", json_get_integer(row, "finding"));
        json_object_del(row, "finding");
        struct gone_finding *gone = object_from_json(&gone_finding_shape, row);
        add_past_runs(db, &list_add(&result->history->gone, gone)->runs);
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
    database_set_text(db, "run_folder", folder);
    database_set_text(db, "run_id", summary->run_id);
    database_set_text(db, "started", summary->started);
    database_set_text(db, "revision", summary->commit);
    bool recorded = database_run(db, "SELECT run FROM runs WHERE run_id = :run_id");
    if (!recorded)
        database_run(db, "INSERT INTO runs (run_id, started, revision, folder) VALUES (:run_id, :started,"
                         " :revision, :run_folder); SELECT last_insert_rowid() AS run");
    list_foreach (result, summary->scenarios) {
        if (!was_tested(result))
            continue;
        enter_series(db, result);
        if (!recorded)
            store_result(db, result);
        annotate_result(db, result);
    }
    return database_close(db, err);
}
