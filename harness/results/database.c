#include "results/database.h"

#include <sqlite3.h>

#include "results/rate.h"
#include "util/files.h"

enum { APPLICATION_ID = 0x47494c52 /* "GILR" */, WAIT_MS = 60000 };

/* A series is one scenario under one Python. A track follows one finding through one series: it holds all
 * that new, gone and back depend on, so that the rows of old runs can be dropped. */
static const char schema[] =
    "CREATE TABLE runs (run INTEGER PRIMARY KEY, run_id TEXT NOT NULL UNIQUE, started TEXT, revision TEXT,"
    "  folder TEXT, pruned INTEGER NOT NULL DEFAULT 0);"
    "CREATE TABLE series (series INTEGER PRIMARY KEY, scenario TEXT, setting TEXT, UNIQUE (scenario, "
    "setting));"
    "CREATE TABLE trials (series INTEGER, run INTEGER, trials INTEGER, PRIMARY KEY (series, run));"
    "CREATE TABLE findings (finding INTEGER PRIMARY KEY, id TEXT, kind TEXT, title TEXT, first_run INTEGER,"
    "  last_run INTEGER, folder TEXT);"
    "CREATE TABLE aliases (id TEXT PRIMARY KEY, finding INTEGER);"
    "CREATE TABLE hits (series INTEGER, finding INTEGER, run INTEGER, hits INTEGER, status TEXT,"
    "  PRIMARY KEY (series, finding, run));"
    "CREATE TABLE tracks (series INTEGER, finding INTEGER, status TEXT, first_run INTEGER, last_run INTEGER,"
    "  gone_run INTEGER, hits INTEGER, trials INTEGER, clean_trials INTEGER, last_clean TEXT,"
    "  PRIMARY KEY (series, finding));";

/* Any history gains this table as it is first written to. A gilroy that does not know it passes it by, so the
 * format stays. `margin` is JSON. */
static const char margins_schema[] =
    "CREATE TABLE IF NOT EXISTS margins (series INTEGER, output TEXT, reference TEXT, run INTEGER,"
    "  margin TEXT, PRIMARY KEY (series, output, reference, run))";

struct database {
    sqlite3 *handle;
    const char *path;
    json_t *values;
    bool failed;
    struct error error;
};

static void check(struct database *db, int status)
{
    if (!db->failed && status != SQLITE_OK && status != SQLITE_DONE)
        db->failed = !error_set(&db->error, "%s: %s", db->path, sqlite3_errmsg(db->handle));
}

void database_set_text(struct database *db, const char *name, const char *text)
{
    json_object_set_new(db->values, name, json_text(text ? text : ""));
}

void database_set_number(struct database *db, const char *name, int64_t number)
{
    json_object_set_new(db->values, name, json_integer(number));
}

const char *database_text(const struct database *db, const char *name)
{
    return json_get_text(db->values, name);
}

static json_t *read_row(sqlite3_stmt *statement)
{
    json_t *row = json_object();
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        json_object_set_new(row, sqlite3_column_name(statement, i),
                            sqlite3_column_type(statement, i) == SQLITE_INTEGER
                                ? json_integer(sqlite3_column_int64(statement, i))
                                : json_text((const char *)sqlite3_column_text(statement, i)));
    return row;
}

/* Runs the first statement of `script`, and moves that past it. */
static json_t *run_statement(struct database *db, const char **script)
{
    json_t *rows = json_array();
    sqlite3_stmt *statement = NULL;
    if (!db->failed)
        check(db, sqlite3_prepare_v2(db->handle, *script, -1, &statement, script));
    for (int i = 1; !db->failed && i <= sqlite3_bind_parameter_count(statement); i++) {
        const json_t *value = json_object_get(db->values, sqlite3_bind_parameter_name(statement, i) + 1);
        check(db, json_is_integer(value)
                      ? sqlite3_bind_int64(statement, i, json_integer_value(value))
                      : sqlite3_bind_text(statement, i, json_string_value(value), -1, SQLITE_STATIC));
    }
    int status = SQLITE_OK;
    while (!db->failed && (status = sqlite3_step(statement)) == SQLITE_ROW)
        json_array_append_new(rows, read_row(statement));
    check(db, status);
    sqlite3_finalize(statement);
    return rows;
}

json_t *database_rows(struct database *db, const char *sql)
{
    return run_statement(db, &sql);
}

bool database_run(struct database *db, const char *script)
{
    bool gave_row = false;
    while (*script && !db->failed) {
        json_auto_t *rows = run_statement(db, &script);
        json_object_update(db->values, json_array_get(rows, 0));
        gave_row = json_array_size(rows) > 0;
    }
    return gave_row;
}

static void call_rate_is_gone(sqlite3_context *call, G_GNUC_UNUSED int count, sqlite3_value **counts)
{
    sqlite3_result_int(call, rate_is_gone(sqlite3_value_int64(counts[0]), sqlite3_value_int64(counts[1]),
                                          sqlite3_value_int64(counts[2])));
}

static void check_format(struct database *db, enum database_mode mode)
{
    database_run(db, "PRAGMA application_id; PRAGMA user_version");
    int64_t owner = json_get_integer(db->values, "application_id");
    int64_t format = json_get_integer(db->values, "user_version");
    bool blank = !database_run(db, "SELECT 1 FROM sqlite_master") && !owner && !format;
    if (db->failed)
        return;
    if (blank && mode == DATABASE_CREATE) {
        g_autofree char *marks = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                                 APPLICATION_ID, HISTORY_FORMAT);
        database_run(db, schema);
        database_run(db, marks);
    } else if (owner != APPLICATION_ID) {
        db->failed = !error_set(&db->error, "%s: not a history that gilroy wrote", db->path);
    } else if (format > HISTORY_FORMAT) {
        db->failed =
            !error_set(&db->error, "%s: format %lld is newer than this gilroy reads (%d); upgrade gilroy",
                       db->path, (long long)format, HISTORY_FORMAT);
    }
}

struct database *database_open(const char *path, enum database_mode mode, struct error *err)
{
    g_autofree char *folder = path_folder(path);
    if (mode == DATABASE_CREATE && !folder_make(folder, err))
        return NULL;
    if (mode != DATABASE_CREATE && !path_exists(path)) {
        error_set(err, "%s: no history yet; name one with --history", path);
        return NULL;
    }
    struct database *db = g_new(struct database, 1);
    *db = (struct database){.path = path, .values = json_object()};
    /* With a folder in front, no name is special to SQLite, as ":memory:" and "file:" are. Readers open for
     * writing too, where they may, to roll back what a killed writer left. */
    g_autofree char *plain = path_join(".", path);
    int flags = SQLITE_OPEN_READWRITE | (mode == DATABASE_CREATE ? SQLITE_OPEN_CREATE : 0);
    check(db, sqlite3_open_v2(plain, &db->handle, flags, NULL));
    if (!db->failed) {
        sqlite3_busy_timeout(db->handle, WAIT_MS);
        sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
        check(db, sqlite3_create_function(db->handle, "rate_is_gone", 3, SQLITE_UTF8, NULL, call_rate_is_gone,
                                          NULL, NULL));
    }
    database_run(db, mode == DATABASE_READ ? "BEGIN" : "BEGIN IMMEDIATE");
    check_format(db, mode);
    if (mode != DATABASE_READ)
        database_run(db, margins_schema);
    if (!db->failed)
        return db;
    database_close(db, err);
    return NULL;
}

bool database_close(struct database *db, struct error *err)
{
    database_run(db, "COMMIT");
    bool ok = !db->failed;
    if (!ok)
        *err = db->error;
    sqlite3_close(db->handle);
    json_decref(db->values);
    g_free(db);
    return ok;
}
