/* drive.h: takes a server through its trial: waits until it is ready, runs its client, and has it stopped. */
#ifndef GILROY_PROCESS_DRIVE_H
#define GILROY_PROCESS_DRIVE_H

#include "evidence/evidence.h"
#include "process/launch.h"
#include "process/ports.h"

/* Everything is borrowed. */
struct drive_request {
    const char *client, *ready; /* either may be NULL */
    char **variables;           /* the client's */
    const char *directory;
    double seconds;     /* for which the client is run again and again; 0 for once */
    double timeout;     /* 0 where the user gave none */
    bool until_audited; /* in place of `seconds` */
    bool is_guess;      /* it is a server only if it still listens when the time is up */
    bool echo;
};

enum drive_order { DRIVE_GO_ON, DRIVE_TERMINATE, DRIVE_KILL, DRIVE_CALL_HUNG };

/* `server` is prepared, and need not have started. Returns NULL on failure. */
struct drive *drive_open(const struct drive_request *request, const struct launch *server, struct error *err);
/* Ends the client, and says how it all went. After a server that `has_quit` with no error, the client gets a
 * while to say whether it minds. */
struct served drive_close(struct drive *drive, bool has_quit);

/* For the end of the server's output, whenever that has grown. */
void drive_hear(struct drive *drive, const char *output, size_t size);
/* At each poll. It gives DRIVE_TERMINATE once. */
enum drive_order drive_advance(struct drive *drive);
/* Whether the server may rightly be waiting for nothing but its signal, or for its audit. */
bool drive_is_idle(const struct drive *drive);
/* The process that last read a request, or 0. */
int drive_last_asked(const struct drive *drive);

#endif
