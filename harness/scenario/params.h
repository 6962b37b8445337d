/* params.h: turns a scenario's `params` from YAML into the JSON that the workload gets. */
#ifndef GILROY_SCENARIO_PARAMS_H
#define GILROY_SCENARIO_PARAMS_H

#include "scenario/document.h"

/* Adds the text of each case, with reals that read back exactly. */
bool params_read(const struct node *node, struct strings *cases);

#endif
