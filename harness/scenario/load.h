/* load.h: reads a scenario by the table of keys, then checks the keys against each other. */
#ifndef GILROY_SCENARIO_LOAD_H
#define GILROY_SCENARIO_LOAD_H

#include "scenario/scenario.h"

/* NULL, with "file:line:column: cause", for a bad file. */
struct scenario *scenario_load(const char *path, struct error *err);
/* The same, for contents that are already in memory, with a NUL after them. */
struct scenario *scenario_parse(const char *path, const char *bytes, size_t size, struct error *err);

/* What in the scenario needs several threads in the step, in words that follow "does not go with"; or NULL.
 */
const char *scenario_needs_threads(const struct scenario *scenario);

#endif
