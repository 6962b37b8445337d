/* machine.h: the computer that the trials run on. */
#ifndef GILROY_PROCESS_MACHINE_H
#define GILROY_PROCESS_MACHINE_H

#include "compare/environment.h"

/* Fills in all but Python and its packages. `variables` are those that trials get beside gilroy's own. */
void machine_describe(struct environment *environment, char **variables);
/* Those that gilroy may use. */
int machine_processors(void);
/* Whether over half of its memory is available. */
bool machine_has_spare_memory(void);

#endif
