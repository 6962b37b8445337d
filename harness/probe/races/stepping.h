/* stepping.h: lets one instruction through a protected page, and says when it is done. For trap handlers. */
#ifndef GILROY_PROBE_RACES_STEPPING_H
#define GILROY_PROBE_RACES_STEPPING_H

#include "probe/base/operand.h"
#include "probe/races/traps.h"

/* An access that faulted. It may reach into a second page. */
struct access {
    uintptr_t instruction, address, second_address;
    uintptr_t registers; /* their part of the address */
    struct operand operand;
    bool write;
};

struct access stepping_describe(const siginfo_t *info, const ucontext_t *context);
/* For the instruction that is about to run. */
uintptr_t stepping_registers(const struct operand *operand, const ucontext_t *context);

/* The caller has opened the page. `done` is called after the instruction, in a trap handler. */
void stepping_begin(const struct access *access, ucontext_t *context,
                    void (*done)(const struct access *access, ucontext_t *context));
/* Whether this fault is of the instruction that is being stepped. Then its `done` is told of both pages. */
bool stepping_extends(const struct access *access);

/* Before any page is protected. */
void stepping_prepare(void);

#endif
