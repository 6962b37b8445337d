/* interrupt.h: lets SIGINT, SIGTERM and SIGHUP end a command early, with its results so far. */
#ifndef GILROY_UTIL_INTERRUPT_H
#define GILROY_UTIL_INTERRUPT_H

void interrupt_catch(void);
/* The signal that arrived, or 0. */
int interrupt_received(void);

#endif
