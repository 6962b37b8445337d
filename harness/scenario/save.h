/* save.h: writes a scenario by the table of keys. A run's name hashes this text, so it may never change. */
#ifndef GILROY_SCENARIO_SAVE_H
#define GILROY_SCENARIO_SAVE_H

#include "scenario/scenario.h"

/* Writes the keys that differ from their defaults, after `comment` (which may be NULL, or several lines).
 * Paths inside the file's own folder are written relative to it, so that the folder can move. */
bool scenario_save(const struct scenario *scenario, const char *path, const char *comment, struct error *err);
/* The text that scenario_save would write, which the caller frees. NULL when out of memory. */
char *scenario_format(const struct scenario *scenario, const char *path, const char *comment);

#endif
