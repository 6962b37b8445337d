/* targets.h: from the paths on a command line to scenarios. */
#ifndef GILROY_CLI_TARGETS_H
#define GILROY_CLI_TARGETS_H

#include "scenario/scenario.h"

/* Adds the scenarios that the paths name: scenario files, folders of them, and workloads, which get the
 * built-in plan. The caller frees the list whether or not this succeeds. */
bool targets_load(const struct strings *paths, struct scenarios *scenarios, struct error *err);

#endif
