/* old_outputs.h: keeps what a workload gave in the old environment, for the new one to be held against. They
 * are stored as goldens are, in the folder that a scenario's `old_outputs` names. */
#ifndef GILROY_SUBJECT_OLD_OUTPUTS_H
#define GILROY_SUBJECT_OLD_OUTPUTS_H

#include "subject/given.h"

/* Saves the references that the subject's trials needed, or with `all_cases` makes the rest too. Outputs that
 * turned out not to be repeatable are left out. */
bool old_outputs_save(struct subject *subject, bool all_cases, const char *folder, struct error *err);

/* In the new environment: whether a value is to be held against the old one's, and then doing so. */
bool old_outputs_are_due(const struct given *given);
void old_outputs_compare(const struct given *given, const struct tensor *actual);
void old_outputs_compare_operator(const struct given *given, const struct operator_attributes *fresh);
/* Lists as unchecked the old outputs that were not, and returns how many were. */
int64_t old_outputs_take_stock(struct subject *subject);

#endif
