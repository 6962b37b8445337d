/* holders.h: infers from the stacks who holds a lock that records no owner. */
#ifndef GILROY_INSPECT_HOLDERS_H
#define GILROY_INSPECT_HOLDERS_H

#include "inspect/still.h"

/* Sets the `owner` of such waits, where one thread fits better than any other. In a standstill the deadlock
 * is proved, and this only names its parts. Otherwise it would be the proof, and so asks for more. */
void holders_infer(struct still *still, bool is_standstill);

#endif
