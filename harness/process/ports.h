/* ports.h: whether a trial's processes listen on a TCP port, and whether a page of theirs answers. */
#ifndef GILROY_PROCESS_PORTS_H
#define GILROY_PROCESS_PORTS_H

#include "scenario/ready.h"

/* A port on which a descendant of `ancestor` listens, or 0. A `wanted` of 0 takes any. */
int ports_find(int ancestor, int wanted);

/* One request, which is never waited for. Zeroed to begin with. */
struct knock {
    int socket;
    bool is_open, has_asked;
    char start[16]; /* of the answer */
    unsigned tries;
    int status; /* of the last answer, or 0 */
};
/* Takes the request further, or begins another. Returns whether the answer was a success or a redirection. */
bool knock_advance(struct knock *knock, const struct ready *url);
void knock_free(struct knock *knock);

#endif
