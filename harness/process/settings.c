#include "process/settings.h"

#include <unistd.h>

#include "process/scratch.h"
#include "util/files.h"
#include "util/subprocess.h"

void process_settings_free(struct process_settings *settings)
{
    if (settings->caches)
        folder_remove(settings->caches);
    interpreter_free(&settings->interpreter);
    g_free(settings->probe);
    g_free(settings->sanitizer);
    g_free(settings->caches);
}

bool settings_prepare(struct process_settings *settings, struct error *err)
{
    g_autofree char *probe = path_of_part("libgilroy-probe.so");
    if (!(settings->caches = scratch_make(SCRATCH_CACHES, err)))
        return false;
    if (!path_exists(probe))
        return error_errno(err, "gilroy's probe is missing: %s", probe);
    /* LD_PRELOAD has no way to quote either. */
    bool needs_link = strpbrk(probe, " :");
    settings->probe = needs_link ? path_join(settings->caches, path_name(probe)) : g_strdup(probe);
    return !needs_link || symlink(probe, settings->probe) == 0 ||
           error_errno(err, "cannot make the link %s", settings->probe);
}

bool settings_add_sanitizer(struct process_settings *settings)
{
    const char *chosen = getenv("CC"), *compiler = chosen && !strchr(chosen, ' ') ? chosen : "cc";
    settings->sanitizer = subprocess_output(
        &(struct subprocess){.argv = WORDS(compiler, "-print-file-name=libasan.so")}, IGNORED);
    return settings->sanitizer && path_exists(settings->sanitizer);
}

static bool has_files(const char *folder, const char *except)
{
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        g_autofree char *path = path_join(folder, name);
        if (!text_equals(path, except) &&
            (g_file_test(path, G_FILE_TEST_IS_SYMLINK) || !path_is_folder(path) || has_files(path, except)))
            return true;
    }
    return false;
}

bool settings_has_cached(const struct process_settings *settings)
{
    return settings->caches && has_files(settings->caches, settings->probe);
}

struct strings settings_list_temporary(const struct process_settings *settings)
{
    return folder_list(settings->caches);
}

static bool is_compilers_cache(const char *name)
{
    return g_ascii_isdigit(name[0]) && !name[1];
}

void settings_keep_only_compiled(const char *caches)
{
    AUTO(strings) names = folder_list(caches);
    list_foreach (name, names) {
        g_autofree char *path = path_join(caches, name);
        if (!is_compilers_cache(name))
            folder_remove(path);
    }
}

bool settings_sweep_temporary(const struct process_settings *settings, const struct strings *before)
{
    bool any = false;
    /* What is new may be another job's. */
    AUTO(strings) names = settings->jobs > 1 ? (struct strings){0} : folder_list(settings->caches);
    list_foreach (name, names) {
        g_autofree char *path = path_join(settings->caches, name);
        if (strings_contain(before, name) || is_compilers_cache(name))
            continue;
        folder_remove(path);
        any = true;
    }
    return any;
}

/* As the trial will see it, or "". */
static const char *variable(char **variables, const char *name)
{
    const char *value = g_environ_getenv(variables, name);
    return value ? value : getenv(name) ? getenv(name) : "";
}

static PRINTF_LIKE(3) void set(char ***variables, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *value = g_strdup_vprintf(format, args);
    va_end(args);
    *variables = g_environ_setenv(*variables, name, value, true);
}

static void set_all(char ***variables, const struct strings *entries)
{
    list_foreach (entry, *entries) {
        g_auto(GStrv) halves = g_strsplit(entry, "=", 2);
        set(variables, halves[0], "%s", halves[1]);
    }
}

static void extend_list(char ***variables, const char *name, const char *entry, bool in_front)
{
    const char *old = variable(*variables, name);
    set(variables, name, "%s%s%s", in_front ? entry : old, *old ? ":" : "", in_front ? old : entry);
}

/* Compilers keep their results under these. Downloaded models are no such cache, and stay where they were. */
static void move_caches(char ***variables, const char *caches)
{
    static const char *const compilers[] = {"TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "NUMBA_CACHE_DIR",
                                            "CUDA_CACHE_PATH", "CUPY_CACHE_DIR"};
    static const char *const models[][2] = {{"HF_HOME", "huggingface"}, {"TORCH_HOME", "torch"}};
    const char *chosen = variable(*variables, "XDG_CACHE_HOME");
    g_autofree char *home =
        *chosen ? g_strdup(chosen) : g_strdup_printf("%s/.cache", variable(*variables, "HOME"));
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (!*variable(*variables, models[i][0]))
            set(variables, models[i][0], "%s/%s", home, models[i][1]);
    set(variables, "TMPDIR", "%s", caches);
    set(variables, "XDG_CACHE_HOME", "%s", caches);
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        set(variables, compilers[i], "%s/%zu", caches, i);
}

static void preload(const struct process_settings *settings, char ***variables)
{
    /* A sanitizer refuses to start unless it comes first. */
    bool sanitized = text_has_any(variable(*variables, "LD_PRELOAD"), WORDS("asan", "tsan"));
    extend_list(variables, "LD_PRELOAD", settings->probe, !sanitized);
    if (settings->sanitizer)
        extend_list(variables, "LD_PRELOAD", settings->sanitizer, true);
    /* Python frees little at exit, and an abort lets the probe record the stacks. */
    extend_list(variables, "ASAN_OPTIONS",
                "detect_leaks=0:abort_on_error=1:allocator_may_return_null=1:handle_segv=0", true);
}

/* An interpreter that is in no environment has nothing to activate. */
static void put_python_first(const struct process_settings *settings, char ***variables)
{
    g_autofree char *folder =
        settings->interpreter.executable ? path_folder(settings->interpreter.executable) : NULL;
    if (folder && !g_environ_getenv(*variables, "PATH"))
        extend_list(variables, "PATH", folder, true);
}

const char *settings_directory(const struct process_settings *settings, const struct trial *trial)
{
    return settings->checkout ? settings->checkout : trial->mix.directory;
}

char **settings_client_variables(const struct process_settings *settings, const struct trial *trial)
{
    char **variables = g_new0(char *, 1);
    set_all(&variables, &settings->interpreter.variables);
    set_all(&variables, &trial->mix.env);
    return variables;
}

char **settings_variables(const struct process_settings *settings, const struct trial *trial,
                          const char *folder, const char *caches)
{
    char **variables = g_new0(char *, 1);
    set_all(&variables, &settings->interpreter.variables);
    if (trial->mix.is_command)
        put_python_first(settings, &variables);
    /* Gilroy may itself be running beneath a command of another's. */
    if (trial->mix.is_command)
        set(&variables, BENEATH_VARIABLE, "%s", "");
    if (!trial->traits->has_side_effects || !*variable(variables, "PYTHONHASHSEED"))
        set(&variables, "PYTHONHASHSEED", "%" PRIu64, settings->hash_seed);
    set(&variables, "PYTHONUNBUFFERED", "1");
    if (!trial->traits->has_side_effects)
        move_caches(&variables, caches ? caches : settings->caches);
    /* Gilroy may itself be running under a test. */
    if (getenv("PYTEST_CURRENT_TEST"))
        set(&variables, "PYTEST_CURRENT_TEST", "%s", "");
    if (trial->mix.memory_checks)
        set(&variables, "PYTHONMALLOC", "debug");
    set_all(&variables, &trial->mix.env);
    if (settings->checkout)
        extend_list(&variables, "PYTHONPATH", settings->checkout, true);
    list_foreach (modules, trial->mix.path)
        extend_list(&variables, "PYTHONPATH", modules, false);
    if (folder) {
        set(&variables, TRIAL_VARIABLE, "%s", folder);
        preload(settings, &variables);
    }
    return variables;
}
