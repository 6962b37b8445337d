/* fuzz.h: what the fuzz targets share. */
#ifndef GILROY_TESTS_FUZZ_H
#define GILROY_TESTS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_require(bool holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "%s\n", complaint);
        abort();
    }
}

/* The input with a NUL after it, which the caller frees. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = g_malloc0_n(size + 1, 1);
    return size ? memcpy(text, data, size) : text;
}

#endif
