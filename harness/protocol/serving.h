/* serving.h: what the supervisor and all the processes of a server share, as a file in the trial's folder. */
#ifndef GILROY_PROTOCOL_SERVING_H
#define GILROY_PROTOCOL_SERVING_H

#include <stdint.h>

#define SERVING_FILE "serving"

enum serving_phase { SERVING_STARTS, SERVING_IS_DRIVEN, SERVING_IS_OVER };

struct serving {
    uint32_t phase;     /* the supervisor writes this, and only reads the rest */
    uint32_t attending; /* processes that have yet to say what their requests left behind */
    uint32_t audited;   /* one of them has come to the end of its audit */
    int32_t last_asked; /* the process that last read a request */
    uint64_t requests;  /* that have been answered */
};

#endif
