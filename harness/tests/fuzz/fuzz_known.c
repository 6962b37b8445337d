/* fuzz_known.c: the known-findings file. */
#include <stdlib.h>
#include <string.h>

#include "results/verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    struct known *known = known_parse("known.txt", (const char *)data, size, &err);
    if (!known && !text_starts_with(err.message, "known.txt:"))
        abort();
    for (size_t i = 0; known && i < known->count && i < 100; i++) {
        json_t *finding = json_pack("{s:s}", "id", known->entries[i].id);
        if (verdict_mark_finding(finding, NULL, known))
            abort();
        json_decref(finding);
    }
    known_free(known);
    return 0;
}
