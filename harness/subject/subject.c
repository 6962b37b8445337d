#include "subject/subject.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process/scratch.h"
#include "subject/references.h"
#include "util/files.h"
#include "util/seeds.h"

#define SECONDS_FOR_A_QUESTION 4.0

static const char *variable(const struct strings *variables, const char *name)
{
    for (size_t i = variables->count; i-- > 0;)
        if (g_str_has_prefix(variables->items[i], name) && variables->items[i][strlen(name)] == '=')
            return variables->items[i] + strlen(name) + 1;
    return getenv(name) ? getenv(name) : "";
}

/* Takes `value`. */
static void set_variable(struct strings *variables, const char *name, char *value)
{
    char *entry = g_strdup_printf("%s=%s", name, value);
    free(value);
    for (size_t i = 0; i < variables->count; i++) {
        if (strncmp(variables->items[i], entry, strlen(name) + 1) == 0) {
            free(variables->items[i]);
            variables->items[i] = entry;
            return;
        }
    }
    list_add(variables, entry);
}

static void set_all(struct strings *variables, const struct strings *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        char *name = g_strdup_printf("%.*s", (int)strcspn(entries->items[i], "="), entries->items[i]);
        set_variable(variables, name, g_strdup(entries->items[i] + strlen(name) + 1));
        free(name);
    }
}

static void extend_list(struct strings *variables, const char *name, const char *entry, bool in_front)
{
    const char *old = variable(variables, name);
    set_variable(variables, name,
                 g_strdup_printf("%s%s%s", in_front ? entry : old, *old ? ":" : "", in_front ? old : entry));
}

/* Compilers keep their results under these. Downloaded models are no such cache, and stay where they were. */
static void move_caches(struct strings *variables, const char *caches)
{
    static const char *const always[] = {"TMPDIR",           "XDG_CACHE_HOME",  "TORCHINDUCTOR_CACHE_DIR",
                                         "TRITON_CACHE_DIR", "NUMBA_CACHE_DIR", "CUDA_CACHE_PATH",
                                         "CUPY_CACHE_DIR"};
    static const char *const models[][2] = {{"HF_HOME", "huggingface"}, {"TORCH_HOME", "torch"}};
    bool has_home = *variable(variables, "XDG_CACHE_HOME");
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (!*variable(variables, models[i][0]))
            set_variable(variables, models[i][0],
                         g_strdup_printf("%s%s/%s", variable(variables, has_home ? "XDG_CACHE_HOME" : "HOME"),
                                         has_home ? "" : "/.cache", models[i][1]));
    for (size_t i = 0; i < COUNT_OF(always); i++)
        set_variable(variables, always[i], i < 2 ? g_strdup(caches) : g_strdup_printf("%s/%zu", caches, i));
}

static void preload(const struct subject *subject, struct strings *variables)
{
    /* A sanitizer refuses to start unless it comes first. */
    const char *others = variable(variables, "LD_PRELOAD");
    bool sanitized = strstr(others, "asan") || strstr(others, "tsan");
    extend_list(variables, "LD_PRELOAD", subject->probe, !sanitized);
    if (subject->sanitizer)
        extend_list(variables, "LD_PRELOAD", subject->sanitizer, true);
    /* Python frees little at exit, and an abort lets the probe record the stacks. */
    extend_list(variables, "ASAN_OPTIONS",
                "detect_leaks=0:abort_on_error=1:allocator_may_return_null=1:handle_segv=0", true);
}

struct strings subject_variables(const struct subject *subject, const struct trial *trial, const char *folder,
                                 const char *caches)
{
    const struct scenario *mix = &trial->mix;
    struct strings variables = {0};
    set_all(&variables, &subject->interpreter.variables);
    if (!mix->program.count || !*variable(&variables, "PYTHONHASHSEED"))
        set_variable(&variables, "PYTHONHASHSEED",
                     g_strdup_printf("%llu", (unsigned long long)subject->hash_seed));
    set_variable(&variables, "PYTHONUNBUFFERED", g_strdup("1"));
    if (!mix->program.count)
        move_caches(&variables, caches ? caches : subject->caches);
    /* Gilroy may itself be running under a test. */
    if (getenv("PYTEST_CURRENT_TEST"))
        set_variable(&variables, "PYTEST_CURRENT_TEST", g_strdup(""));
    if (mix->memory_checks)
        set_variable(&variables, "PYTHONMALLOC", g_strdup("debug"));
    set_all(&variables, &mix->env);
    if (subject->options->checkout)
        extend_list(&variables, "PYTHONPATH", subject->options->checkout, true);
    for (size_t i = 0; i < mix->path.count; i++)
        extend_list(&variables, "PYTHONPATH", mix->path.items[i], false);
    if (folder) {
        set_variable(&variables, TRIAL_VARIABLE, g_strdup(folder));
        preload(subject, &variables);
    }
    return variables;
}

static bool find_probe(struct subject *subject, struct error *err)
{
    subject->probe = path_of_part("libgilroy-probe.so");
    if (!path_exists(subject->probe))
        return error_errno(err, "gilroy's probe is missing: %s", subject->probe);
    if (!strpbrk(subject->probe, " :"))
        return true;
    /* LD_PRELOAD has no way to quote either. */
    char *link = path_join(subject->caches, "libgilroy-probe.so");
    bool ok = symlink(subject->probe, link) == 0 || error_errno(err, "cannot make the link %s", link);
    free(subject->probe);
    subject->probe = link;
    return ok;
}

/* Many a file is called workload.py. Its first line tells it apart, and outlasts both moves and most edits.
 */
static char *name_of_workload(const char *path)
{
    char start[256], *stem = path_stem(path);
    file_peek(path, start, sizeof start);
    const char *line = start + strspn(start, " \t\r\n");
    char *name = g_strdup_printf("%s:%.*s", stem, (int)strcspn(line, "\r\n"), line);
    free(stem);
    return name;
}

static char *name_of(const struct scenario *scenario)
{
    if (scenario->workload)
        return name_of_workload(scenario->workload);
    bool is_module = scenario->program.count > 1 && strcmp(scenario->program.items[0], "-m") == 0;
    return path_stem(scenario->program.items[is_module]);
}

bool subject_open(struct subject *subject, const struct scenario *scenario,
                  const struct campaign_options *options, const char **verdict, struct error *err)
{
    *subject = (struct subject){.scenario = scenario,
                                .options = options,
                                .name = name_of(scenario),
                                .hash_seed = hash_mix(options->seed, 0) >> 33,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER,
                                .never_fork = !scenario->fork || scenario->program.count,
                                .cases = json_array(),
                                .notes = json_array(),
                                .references = references_new()};
    pthread_mutex_lock(&subject->lock);
    json_array_append_new(subject->cases, json_object());
    const char *python = options->python ? options->python : scenario->python ? scenario->python : "python3";
    enum interpreter_status status = interpreter_open(&subject->interpreter, python, err);
    /* A scenario's own environment may simply not have been built here. */
    *verdict = status == INTERPRETER_ABSENT && python == scenario->python ? "skipped" : "broken";
    if (status != INTERPRETER_USABLE || !(subject->caches = scratch_make(SCRATCH_CACHES, err)) ||
        !find_probe(subject, err))
        return false;
    struct trial any = trial_of_scenario(scenario, 0, 0);
    struct strings variables = subject_variables(subject, &any, NULL, NULL);
    bool usable = interpreter_has(&subject->interpreter, &scenario->required, &variables, err);
    strings_free(&variables);
    *verdict = "skipped";
    return usable;
}

void subject_close(struct subject *subject)
{
    pthread_mutex_unlock(&subject->lock);
    if (subject->caches)
        folder_remove(subject->caches);
    interpreter_close(&subject->interpreter);
    references_free(subject->references);
    strings_free(&subject->sources);
    json_decref(subject->cases);
    json_decref(subject->notes);
    free(subject->name);
    free(subject->probe);
    free(subject->sanitizer);
    free(subject->caches);
}

void subject_note(struct subject *subject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (json_array_size(subject->notes) < 20)
        json_append_once(subject->notes, json_text(text));
    free(text);
}

json_t *subject_case(const struct subject *subject, size_t number)
{
    return json_array_get(subject->cases, number < json_array_size(subject->cases) ? number : 0);
}

size_t subject_case_count(const struct subject *subject)
{
    return json_array_size(subject->cases);
}

int subject_tries(const struct subject *subject, int most)
{
    double affordable = SECONDS_FOR_A_QUESTION / (subject->cold_start + 1e-3);
    return affordable >= most ? most : affordable >= 1 ? (int)affordable : 1;
}
