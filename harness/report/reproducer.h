/* reproducer.h: a way to a finding that needs no gilroy, for whoever is to fix it. */
#ifndef GILROY_REPORT_REPRODUCER_H
#define GILROY_REPORT_REPRODUCER_H

#include "results/finding_record.h"

struct reproducer {
    char *script;  /* to be saved as REPRODUCER_FILE beside the scenario */
    char *command; /* for a shell */
};
#define REPRODUCER_FILE "reproduce.py"
void reproducer_free(struct reproducer *reproducer);

/* From a scenario in the finding's folder. Both are NULL where the finding needs what only gilroy does, such
 * as a provoked event. */
struct reproducer reproducer_make(const struct finding_record *record, const char *folder,
                                  const char *scenario_file);

#endif
