/* symbols.h: names for addresses in files on disk, from their symbols or separate debug files. Thread-safe.
 */
#ifndef GILROY_EVIDENCE_SYMBOLS_H
#define GILROY_EVIDENCE_SYMBOLS_H

#include "evidence/log.h"
#include "finding/frame.h"

/* A new object, with the file and line where a library has them. */
struct frame *symbols_describe(const struct code_address *address);

/* Whether the file, with any debug file, names only what it exports. False for one that is no library. */
bool symbols_are_stripped(const char *path);

#endif
