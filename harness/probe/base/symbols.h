/* symbols.h: the symbol table of the file that the interpreter is linked into, read from disk. A program that
 * links Python statically need not export it. Not for hooks. */
#ifndef GILROY_PROBE_BASE_SYMBOLS_H
#define GILROY_PROBE_BASE_SYMBOLS_H

#include <link.h>

#include "probe/base/libc.h"

/* Zeroed where the file can't be read. A stripped one has only what it exports. */
struct symbols {
    uintptr_t base;
    const ElfW(Sym) * items;
    size_t count;
    const char *names;
    void *mapping;
    size_t mapped;
};

/* For the loaded file that holds `address`. */
struct symbols symbols_open(uintptr_t address);
void symbols_close(struct symbols *symbols);
void *symbols_find(const struct symbols *symbols, const char *name);

/* Calls `visit` for each stretch of code that is not the interpreter's. */
void symbols_each_host_range(const struct symbols *symbols, void (*visit)(uintptr_t start, uintptr_t end));

#endif
