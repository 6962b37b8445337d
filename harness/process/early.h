/* early.h: processes that import the workload on an idle core, before anyone has said what they are for.
 * One has never forked or taken a step, so it can become a fresh trial as well as a template. All of it needs
 * the subject's lock. */
#ifndef GILROY_PROCESS_EARLY_H
#define GILROY_PROCESS_EARLY_H

#include "plan/sharing.h"
#include "process/launch.h"
#include "process/settings.h"

/* What must be chosen before the import. */
struct early_sort {
    bool memory_checks, follows_blocks;
};

struct early {
    struct launch launch;
    struct early_sort sort;
    double began;
};

/* Zeroed to begin with. */
struct earlies {
    struct early **items;
    size_t count;
    bool are_ruled_out;
};
/* Ends the processes. More can be started afterwards. */
void earlies_free(struct earlies *earlies);
/* Waits a while for their imports to end, so that ending them leaves no file half written. */
void earlies_let_finish(struct earlies *earlies);
/* Ends them for good. */
void earlies_rule_out(struct earlies *earlies);

/* Sees to it that so many would suit the trial, as far as there is room. A failure to start one is no error,
 * since the trial will then start its own. */
void earlies_provide(struct earlies *earlies, size_t wanted, const struct trial *trial,
                     const struct process_settings *settings, const char *const *arguments);

/* Moves one that suits the trial to `launch`, where it waits for instructions and then a request. Returns for
 * how long it has run, or 0 where there is none. */
double earlies_take(struct earlies *earlies, const struct trial *trial,
                    const struct process_settings *settings, struct launch *launch);

#endif
