/* Any text is refused, or gives a value in range. It is also tried as an attribute's value. */
#include "compare/attributes.h"
#include "scenario/value.h"
#include "tests/fuzz/fuzz.h"

static void compare_halves(const char *text)
{
    int half = (int)strlen(text) / 2;
    g_autofree char *first = g_strndup(text, (size_t)half);
    AUTO_OBJECT struct operator_attributes *one = NEW(operator_attributes, .name = "op");
    AUTO_OBJECT struct operator_attributes *other = object_copy(one);
    list_add(&one->attributes, NEW(attribute, "a", .value = first));
    list_add(&other->attributes, NEW(attribute, "a", .value = text + half));
    AUTO(attribute_changes) forth = compare_attributes(one, other), back = compare_attributes(other, one);
    fuzz_require(forth.count == back.count, "attributes differ one way round only");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"threads", "oom", NULL};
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
    value_resolve(text, &(struct scalar){0}, &err);
    value_suggest(text, words);
    compare_halves(text);
    free(text);
    return 0;
}
