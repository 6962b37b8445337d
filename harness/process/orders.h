/* orders.h: writes what a trial is to do into its folder, as protocol/instructions.h has it. */
#ifndef GILROY_PROCESS_ORDERS_H
#define GILROY_PROCESS_ORDERS_H

#include "plan/sharing.h"
#include "process/settings.h"

/* With a `service`, they are for a process that will serve such trials. */
bool orders_write(const struct trial *trial, enum service service, const struct sharing *sharing,
                  const struct process_settings *settings, const char *folder, struct error *err);
bool orders_write_params(const struct strings *cases, const char *folder, struct error *err);

#endif
