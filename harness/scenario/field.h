/* field.h: reads the value of one key into a scenario. */
#ifndef GILROY_SCENARIO_FIELD_H
#define GILROY_SCENARIO_FIELD_H

#include "scenario/document.h"
#include "scenario/keys.h"

/* `name` is for messages: "threads.churn". */
bool field_read(struct scenario *scenario, const struct key *key, const char *name, const struct node *node);

#endif
