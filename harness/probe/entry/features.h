/* features.h: starts and stops each of the probe's features, at its moments in a process's life. */
#ifndef GILROY_PROBE_ENTRY_FEATURES_H
#define GILROY_PROBE_ENTRY_FEATURES_H

/* The main thread holds the GIL at all but the last. */
enum moment {
    AT_PYTHON_READY, /* in every process, before the workload or the program is loaded */
    AT_PYTHON_AGAIN, /* in place of that, in a program that has ended one interpreter and started another */
    AT_TRIAL_START,  /* in the trial itself, which may have been forked and given new instructions since */
    AT_STEPS,        /* the helpers are waiting, and the inference threads have yet to start */
    AT_STEPS_END,
    AT_REST,        /* in a warm process, which will start another trial: forget this one */
    AT_CHILD_START, /* in a child that the code under test has just forked */
    MOMENT_COUNT,
};

void features_reach(enum moment moment);

#endif
