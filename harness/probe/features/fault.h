/* fault.h: decides which allocations fail. Safe in allocator hooks. */
#ifndef GILROY_PROBE_FEATURES_FAULT_H
#define GILROY_PROBE_FEATURES_FAULT_H

#include "probe/base/probe.h"

/* Allocations can fail, on any thread, while at least one step is armed. */
void fault_arm(bool armed);
/* No more failures in this process. */
void fault_end(void);
void fault_after_fork(void);
/* Before another trial in the same process. */
void fault_forget(void);
/* For OOM threads. */
void fault_make_scarce(bool scarce);
/* Failures so far, injected or real. */
uint32_t fault_count(void);

/* What one inference thread's step is doing, for the records made on its behalf. */
struct step {
    uint32_t case_number;
    uint32_t faults_before;
    bool final; /* after the injected failures, when all must work again */
};

enum recovery fault_recovery(const struct step *step);

/* Whether this request fails. If so, it has been recorded. */
bool fault_strikes(enum allocator allocator, size_t size, const char *function);
void fault_note_real(enum allocator allocator, size_t size, const char *function);
/* Fills new memory, so that a buffer that a failure left unwritten can't hold the right answer by luck. */
void fault_poison(void *block, size_t size);
void fault_poison_device(uintptr_t start, size_t size);

/* What counts against a budget. The last two are for blocks whose size is not known when they are freed. */
void fault_account(enum allocator allocator, int64_t bytes);
void fault_remember_block(enum allocator allocator, uint64_t address, size_t size);
void fault_forget_block(enum allocator allocator, uint64_t address);

#endif
