/* database.h: the history's SQLite file, and the one place that runs SQL. A database is one transaction.
 * The first error sticks: later calls do nothing, and database_close reports it. */
#ifndef GILROY_RESULTS_DATABASE_H
#define GILROY_RESULTS_DATABASE_H

#include "util/json.h"

enum { HISTORY_FORMAT = 1 };
enum database_mode { DATABASE_READ, DATABASE_CHANGE, DATABASE_CREATE };

/* Waits for other writers. Refuses a file that is not gilroy's, or is newer, without touching it.
 * `path` must last until it is closed. */
struct database *database_open(const char *path, enum database_mode mode, struct error *err);
/* Commits and returns true, or rolls back after an error. */
bool database_close(struct database *db, struct error *err);

/* One statement. Each :name in it is bound to that member of `values`. Returns a new array of objects. */
json_t *database_rows(struct database *db, const char *sql, const json_t *values);
/* The same, but the first row's columns become members of `values`. Returns whether there was a row. */
bool database_run(struct database *db, const char *sql, json_t *values);

#endif
