/* server.h: a client that failed, and requests that leave something behind. */
#ifndef GILROY_DETECT_SERVER_H
#define GILROY_DETECT_SERVER_H

/* Past the warm-up. With fewer, only what nearly each of them leaves is suspected. */
enum { SERVER_FEWEST_REQUESTS = 24 };

#endif
