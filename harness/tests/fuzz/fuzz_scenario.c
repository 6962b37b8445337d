/* Any file is refused with a place, or gives a scenario that saves and loads as itself. */
#include "scenario/load.h"
#include "scenario/save.h"
#include "tests/fuzz/fuzz.h"

/* Paths resolve against a folder that exists. Nothing is read from it or written to it. */
#define PATH "/usr/s.yaml"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {""};
    char *text = fuzz_text(data, size);
    struct scenario *scenario = scenario_parse(PATH, text, size, &err);
    free(text);
    fuzz_require(scenario || g_str_has_prefix(err.message, PATH ":"), "an error with no place");
    if (!scenario)
        return 0;
    char *saved = scenario_format(scenario, PATH, scenario->name);
    fuzz_require(saved, "it cannot be saved");
    struct scenario *loaded = scenario_parse(PATH, saved, strlen(saved), &err);
    fuzz_require(loaded, err.message);
    fuzz_require(scenario->params.count == loaded->params.count, saved);
    for (size_t i = 0; i < scenario->params.count; i++)
        fuzz_require(text_equals(scenario->params.items[i], loaded->params.items[i]), saved);
    char *again = scenario_format(loaded, PATH, scenario->name);
    fuzz_require(again && strcmp(saved, again) == 0, saved);
    free(again);
    free(saved);
    object_free(loaded);
    object_free(scenario);
    return 0;
}
