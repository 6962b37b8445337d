/* fuzz_known.c: the known-findings file. */
#include "results/verdict.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    struct known *known = known_parse("known.txt", (const char *)data, size, &err);
    fuzz_require(known || g_str_has_prefix(err.message, "known.txt:"), "an error does not name the file");
    for (size_t i = 0; known && i < known->entries.count && i < 100; i++) {
        AUTO_OBJECT struct finding *finding = NEW(finding, .id = known->entries.items[i]->id);
        fuzz_require(!verdict_mark_finding(finding, &(struct expectations){0}, known),
                     "a listed id is not known");
    }
    object_free(known);
    return 0;
}
