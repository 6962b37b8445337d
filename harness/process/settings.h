/* settings.h: what every process of one scenario is started with, and the variables that follow from it. */
#ifndef GILROY_PROCESS_SETTINGS_H
#define GILROY_PROCESS_SETTINGS_H

#include "plan/trial.h"
#include "process/interpreter.h"

struct process_settings {
    struct interpreter interpreter;
    char *probe;          /* the library to preload */
    char *sanitizer;      /* to preload ahead of it, or NULL */
    char *caches;         /* the disk caches that ordinary trials share */
    const char *checkout; /* borrowed, or NULL: trials run in this folder, with it first on PYTHONPATH */
    uint64_t hash_seed;
    int jobs; /* that share the machine's memory */
};
/* Also removes the caches. */
void process_settings_free(struct process_settings *settings);

/* Makes the caches and finds the probe. */
bool settings_prepare(struct process_settings *settings, struct error *err);
/* A library built with ASan needs its runtime loaded before all else. Returns whether that was found. */
bool settings_add_sanitizer(struct process_settings *settings);
/* What a trial sets, as NAME=VALUE, for g_strfreev. `folder` may be NULL, to leave the probe out, and
 * `caches` too. */
char **settings_variables(const struct process_settings *settings, const struct trial *trial,
                          const char *folder, const char *caches);

/* Where it runs; NULL for where gilroy does. */
const char *settings_directory(const struct process_settings *settings, const struct trial *trial);

/* The same for a server's client, which has the environment and is not under test. */
char **settings_client_variables(const struct process_settings *settings, const struct trial *trial);

/* The names in TMPDIR, for the second to remove all others but compilers' caches. That returns whether
 * there were any. */
struct strings settings_list_temporary(const struct process_settings *settings);
bool settings_sweep_temporary(const struct process_settings *settings, const struct strings *before);

/* Removes all from such a folder that no compiler put there. */
void settings_keep_only_compiled(const char *caches);

/* Whether any trial has left a file among the caches that they share. If none has, those are as good as new.
 */
bool settings_has_cached(const struct process_settings *settings);

#endif
