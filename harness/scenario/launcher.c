#include "scenario/launcher.h"

#include "util/files.h"

bool launcher_is_python(const char *word)
{
    return g_regex_match_simple("^python[0-9.dt]*(-dbg)?$", path_name(word), G_REGEX_RAW, 0);
}

size_t launcher_count_pytest(const struct scenario *scenario)
{
    const char *const *words = WORDS_OF(scenario->program);
    if (!scenario->program.count)
        return 0;
    size_t at = 0;
    /* These run what follows in a project's environment. */
    if (scenario->is_command && scenario->program.count > 2 && text_equals(words[1], "run") &&
        g_strv_contains(WORDS("uv", "poetry", "pdm", "pipenv", "hatch", "pixi"), path_name(words[0])))
        at = 2;
    if (scenario->is_command && g_strv_contains(WORDS("pytest", "py.test", "pytest-3"), path_name(words[at])))
        return at + 1;
    if (scenario->is_command && !launcher_is_python(words[at++]))
        return 0;
    return text_equals(words[at], "-m") && text_equals(words[at + 1], "pytest") ? at + 2 : 0;
}
