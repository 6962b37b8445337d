/* checkout.h: a private clone that borrows the objects of the user's repository and never writes to it. */
#ifndef GILROY_BISECT_CHECKOUT_H
#define GILROY_BISECT_CHECKOUT_H

#include "bisect/revisions.h"

/* Removes what would point git at the user's repository, as when gilroy is run from a hook. */
extern const char *const checkout_environment[];

/* Puts `commit` of the repository at `source`, with its submodules, in `folder`, cloning it the first time.
 * Files that git does not track stay, so that builds are incremental. */
bool checkout_switch(const char *source, const char *folder, const char *commit,
                     const struct workshop *workshop, struct error *err);
/* Python takes cached bytecode for current if the source has the same size and the same second, as two
 * commits may. `folder` is absolute, and `prefixes` are the values that PYTHONPYCACHEPREFIX has there. */
void checkout_forget_bytecode(const char *folder, const char *const *prefixes);

#endif
