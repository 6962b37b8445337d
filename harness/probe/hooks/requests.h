/* requests.h: counts a server's requests, whatever their protocol: one is a read from a connection that it
 * accepted, and then a write to it. Its readers also open their buffers for a survey of writes. */
#ifndef GILROY_PROBE_HOOKS_REQUESTS_H
#define GILROY_PROBE_HOOKS_REQUESTS_H

#include <stdbool.h>

/* `action` is called once in each process that answers any, with the GIL or without. */
void requests_on_first(void (*action)(void));
/* Meanwhile no thread reads a further one. */
void requests_pause(bool paused);

#endif
