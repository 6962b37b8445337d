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

/* These give :name its value in all later statements. A NULL text is stored as "". */
void database_set_text(struct database *db, const char *name, const char *text);
void database_set_number(struct database *db, const char *name, int64_t number);
/* Runs statements in turn. The columns of each one's first row become values too, by their names. They may
 * call rate_is_gone(). Returns whether the last gave a row. */
bool database_run(struct database *db, const char *script);
/* The value of :name, or "". Borrowed until that changes. */
const char *database_text(const struct database *db, const char *name);
/* Runs one statement, and returns a new array with an object for each row. */
json_t *database_rows(struct database *db, const char *sql);

#endif
