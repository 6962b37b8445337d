/* ready.h: what a server's `ready` says: a port, a URL on this machine, or words in its output. Pure. */
#ifndef GILROY_SCENARIO_READY_H
#define GILROY_SCENARIO_READY_H

#include "util/text.h"

/* With nothing set, it is ready once it listens on any port. */
struct ready {
    int port;
    char *host, *path; /* for a URL; the host is as it was typed */
    char *line;
};
void ready_free(struct ready *ready);

/* `text` may be NULL. Either way the caller frees `ready`. The error goes on from the key's name. */
bool ready_parse(const char *text, struct ready *ready, struct error *err);

#endif
