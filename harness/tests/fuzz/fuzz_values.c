/* Any text is refused, or gives a value in range. It is also tried as an attribute's value. */
#include "compare/compare.h"
#include "scenario/value.h"
#include "tests/fuzz/fuzz.h"

static void compare_halves(const char *text)
{
    int half = (int)strlen(text) / 2;
    json_t *one = json_pack("{s{so}}", "a", "value", json_textf("%.*s", half, text));
    json_t *other = json_pack("{s{so}}", "a", "value", json_text(text + half));
    fuzz_require(compare_attributes("op", one, other, NULL) == compare_attributes("op", other, one, NULL),
                 "attributes differ one way round only");
    json_decref(one);
    json_decref(other);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"threads", "oom"};
    struct error err;
    char *text = fuzz_text(data, size);
    int64_t count = 0;
    uint64_t bytes = 0, again = 0;
    double number = 0;
    fuzz_require(!value_parse_count(text, &count, &err) || count >= 0, "a negative count");
    fuzz_require(!value_parse_duration(text, &number, &err) || (number >= 0 && number < 1e8),
                 "a wild duration");
    fuzz_require(!value_parse_share(text, &number, &err) || (number >= 0 && number <= 1), "a wild share");
    if (value_parse_size(text, &bytes, &err))
        fuzz_require(value_parse_size(value_format_size(bytes).text, &again, &err) && again == bytes,
                     "a size that does not read back");
    json_decref(value_resolve(text, &err));
    value_suggest(text, words, COUNT_OF(words));
    compare_halves(text);
    free(text);
    return 0;
}
