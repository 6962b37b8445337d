/* variants.h: which of the values that steps give are stored for the supervisor to compare. That is each
 * distinct one while there is room. After that it is only outliers, and a limit is noted. */
#ifndef GILROY_PROBE_WORKLOAD_VARIANTS_H
#define GILROY_PROBE_WORKLOAD_VARIANTS_H

#include "probe/features/fault.h"
#include "probe/workload/value.h"

/* `expected` is NULL unless the step gave a reference that differs. */
bool variants_wants_value(const struct step *step, const char *name, const struct value *actual,
                          const struct value *expected);
bool variants_wants_attributes(const struct step *step, const char *name, uint64_t hash);

/* True once for each name and case. */
bool variants_is_first(const struct step *step, const char *name);

/* Before another trial in the same process. */
void variants_forget(void);

#endif
