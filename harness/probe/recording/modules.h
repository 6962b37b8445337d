/* modules.h: which loaded file an address lies in. Safe in hooks, and in a signal handler that has set
 * self.in_handler: nothing here then takes the loader's lock. */
#ifndef GILROY_PROBE_RECORDING_MODULES_H
#define GILROY_PROBE_RECORDING_MODULES_H

#include <link.h>

#include "probe/base/probe.h"

struct module {
    uintptr_t base, start, end, dynamic;
    const char *path, *name;
    const char *given; /* the loader's name for it */
    const ElfW(Phdr) * parts;
    uint16_t part_count;
    uint64_t stamp; /* 0 until the entry is whole */
    uint64_t name_hash;
    enum module_kind kind;
    uint32_t index;
    bool is_split; /* it holds the interpreter, and later entries stand for its other code */
    /* The kernel maps the loader, and leaves the room between its segments for others. That may be 2 MiB. */
    uintptr_t hole, hole_size;
};

/* Does nothing in a signal handler. */
void modules_refresh(void);
/* Where the interpreter is linked into a file with other code, makes libraries of that code. */
void modules_split_host(void);
/* For a signal handler, under stack_protect: another thread may be changing what it reads. */
void modules_refresh_unlocked(void *argument);

/* NULL for an address in no file, such as compiled code. */
const struct module *modules_find(uintptr_t address);
/* The same, among the files that are known already. */
const struct module *modules_find_loaded(uintptr_t address);
enum module_kind modules_kind_at(uintptr_t address);
/* The loaded files in turn, from NULL to NULL. */
const struct module *modules_next(const struct module *previous);
/* Whether those bytes are all in the file's code. */
bool modules_has_code(const struct module *module, uintptr_t offset, size_t size);
/* The file that was there last, if it has been unloaded; else NULL. */
const struct module *modules_find_unloaded(uintptr_t address);

/* The address with its file marked in it, for one that is kept while files come and go. */
uintptr_t modules_pin(uintptr_t address);
/* Takes out any such mark, and finds the file. */
const struct module *modules_unpin(uintptr_t *address);

#endif
