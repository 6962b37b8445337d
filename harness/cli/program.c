#include "cli/program.h"

#include <elf.h>
#include <unistd.h>

#include "subject/program.h"
#include "util/files.h"

/* As pip and conda install one: beside the interpreter that it names. */
static bool is_console_script(const char *path, const char *start)
{
    g_autofree char *real = realpath(path, NULL), *folder = real ? path_folder(real) : NULL;
    g_autofree char *beside = folder ? path_join(folder, "python") : NULL;
    return beside && g_str_has_prefix(start, "#!") && path_exists(beside);
}

static bool is_command_file(const char *path, const char *python)
{
    char start[512];
    if (g_str_has_suffix(path, ".py") || file_peek(path, start, sizeof start) < 0)
        return false;
    if (strncmp(start, ELFMAG, SELFMAG) == 0)
        return true;
    if (!python && access(path, X_OK) == 0 && is_console_script(path, start))
        return true;
    if (!g_str_has_prefix(start, "#!"))
        return g_str_has_suffix(path, ".sh");
    /* Where the interpreter's path is too long for a first line, a second that Python ignores starts it. */
    g_autofree char *first_line = g_strndup(start, strcspn(start, "\n"));
    return !strstr(first_line, "python") && !strstr(start, "\n'''exec'") && !strstr(start, "\n\"exec\"");
}

static bool is_runnable_by_python(const char *path)
{
    g_autofree char *main = path_join(path, "__main__.py"), *compiled = path_join(path, "__main__.pyc");
    return path_is_folder(path) ? path_exists(main) || path_exists(compiled) : path_exists(path);
}

static bool is_on_path(const char *name, const char *python)
{
    g_autofree char *folder = !python                  ? NULL
                              : path_is_folder(python) ? path_join(python, "bin")
                                                       : path_folder(python);
    g_autofree char *own = folder ? path_join(folder, name) : NULL, *found = g_find_program_in_path(name);
    return found || (own && !path_is_folder(own) && access(own, X_OK) == 0);
}

static bool tell_command(const char *first, const char *python, bool *is_command, struct error *err)
{
    bool is_there = first[0] != '-' && is_runnable_by_python(first);
    *is_command = first[0] != '-' && (!is_there || is_command_file(first, python));
    if (!*is_command)
        return true;
    if (is_there)
        return access(first, X_OK) == 0 ||
               error_set(err, "%s is no Python script, and is not executable", first);
    if (path_is_folder(first) && (strchr(first, '/') || !is_on_path(first, python)))
        return error_set(err, "%s is a folder with no __main__.py", first);
    if (strchr(first, '/'))
        return error_errno(err, "%s", first);
    return is_on_path(first, python) ||
           error_set(err, "%s: No such file or directory, nor such a command on PATH", first);
}

struct scenario *program_scenario(const struct strings *words, const char *python, struct error *err)
{
    AUTO_OBJECT struct scenario *scenario = scenario_new("program");
    strings_add_all(&scenario->program, WORDS_OF(*words));
    char **first = &scenario->program.items[0];
    if (!tell_command(*first, python, &scenario->is_command, err))
        return NULL;
    /* A bare name would be looked for on PATH. */
    if (scenario->is_command && !strchr(*first, '/') && is_runnable_by_python(*first))
        text_setf((const char **)first, "./%s", *first);
    const char *const *own = program_words(scenario);
    g_autofree char *stem = path_stem(own[0]);
    const char *name = own[0][0] != '-' ? stem : text_equals(own[0], "-m") && own[1] ? own[1] : "program";
    text_set((const char **)&scenario->name, name);
    return g_steal_pointer(&scenario);
}
