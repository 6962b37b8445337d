/* launch.h: one Python process under its keeper: a fresh trial, or one that serves many. */
#ifndef GILROY_PROCESS_LAUNCH_H
#define GILROY_PROCESS_LAUNCH_H

#include "process/input.h"

struct launch {
    char *folder; /* the order and the evidence */
    char *caches; /* its own, or NULL */
    int keeper, pid;
    int keeper_socket, control_socket, output; /* the last two may be -1 */
    struct input *input;                       /* or NULL */
    struct numbers residents;                  /* the keeper's children before a template's first trial */
};

struct launch_request {
    char **argv, **variables;
    const char *directory; /* or NULL */
    bool is_template, is_debugger;
    bool takes_input, takes_terminal; /* gilroy's standard input, unless or even if that is a terminal */
};

/* Makes the folders. Whether or not these succeed, the launch is the caller's to end. */
bool launch_prepare(struct launch *launch, bool own_caches, struct error *err);
bool launch_start(struct launch *launch, const struct launch_request *request, struct error *err);
/* Ends every process of it, and removes its folders. A zeroed launch is fine, and is what this leaves. */
void launch_end(struct launch *launch);
/* The first half of that: its folders stay. */
void launch_halt(struct launch *launch);

/* Before each forked trial: kills what earlier ones left running, and spares what the import did. */
void launch_end_strays(struct launch *launch);

#endif
