/* tables.h: reads the keys that have a structure of their own. */
#ifndef GILROY_SCENARIO_TABLES_H
#define GILROY_SCENARIO_TABLES_H

#include "scenario/document.h"
#include "scenario/scenario.h"

bool tables_read_order(const struct node *node, struct numbers *order);
bool tables_read_tolerance(const struct node *node, struct scenario *scenario);
bool tables_read_expect(const struct node *node, struct expectations *list);

#endif
