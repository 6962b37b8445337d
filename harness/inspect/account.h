/* account.h: a still in words: what each thread does, who holds the GIL, and what could not be read. */
#ifndef GILROY_INSPECT_ACCOUNT_H
#define GILROY_INSPECT_ACCOUNT_H

#include "evidence/evidence.h"
#include "inspect/still.h"
#include "results/result.h"

/* Fills the result's `inspection`, `environment`, `notes` and `unchecked`, and adds to its findings what only
 * an inspection can say. `core` is the file's path, or NULL. */
void account_give(struct result *result, struct still *still, const struct trial_evidence *evidence,
                  const char *core);

#endif
