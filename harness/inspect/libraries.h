/* libraries.h: the executable and libraries of a target, each matched with its file when first asked for. The
 * list owns them. */
#ifndef GILROY_INSPECT_LIBRARIES_H
#define GILROY_INSPECT_LIBRARIES_H

#include <gelf.h>

#include "inspect/target.h"
#include "protocol/state.h"

enum library_state { LIBRARY_UNOPENED, LIBRARY_OPEN, LIBRARY_GONE, LIBRARY_CHANGED };

struct library {
    const char *path; /* as the target has it */
    const struct mapping *first;
    uint64_t start, end;
    enum module_kind kind;
    enum library_state state;
    uint64_t bias; /* what is added to an address in the file */
    char *file;    /* where its very contents are, or NULL */
    char *nowhere; /* a path with its name, at which no file can be */
    char *image;   /* for the kernel's own, which has no file */
    Elf *elf;
    GArray *exports;
};

struct libraries {
    struct target *target;
    LIST_TYPE(library_list, struct library *) all; /* in order of address */
};

struct libraries libraries_list(struct target *target);
void libraries_free(struct libraries *libraries);
/* Not yet opened; or NULL. */
struct library *libraries_find(const struct libraries *libraries, uint64_t address);

/* Whether there is a file with the contents that the target has loaded. */
bool library_open(struct library *library, struct target *target);
/* "has changed since", for one that could not be opened. A constant. */
const char *library_fault(const struct library *library);

/* These two go by the exported symbols, which a stripped library keeps. They give 0 and "" for none. */
uint64_t library_address_of(struct library *library, const char *name);
const char *library_export_at(struct library *library, uint64_t address);

#endif
