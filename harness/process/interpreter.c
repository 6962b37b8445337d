#include "process/interpreter.h"

#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "util/files.h"
#include "util/subprocess.h"

#define QUERY_TIMEOUT 120
#define MARK "gilroy-answer\n"
enum { OLDEST_MINOR = 8, NEWEST_MINOR = 14 };
enum { LINE_NAME, LINE_VERSION, LINE_EXECUTABLE, LINE_PREFIX, LINE_FIRST_PATH };

/* Python 2 can run this too, so that it is refused in words. */
static const char query[] = "import sys; sys.stdout.write('\\n'.join(['gilroy-answer', getattr(getattr(sys, "
                            "'implementation', 0), 'name', 'python'),"
                            "'%d.%d.%d' % sys.version_info[:3] + getattr(sys, 'abiflags', ''), "
                            "sys.executable, sys.prefix] + sys.path))";

static struct strings split_lines(const char *text)
{
    struct strings lines = {0};
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = strchrnul(text, '\n');
        list_add(&lines, g_strdup_printf("%.*s", (int)(end - text), text));
    }
    return lines;
}

static char *executable_in(const char *given)
{
    if (!path_is_folder(given))
        return g_strdup(given);
    char *path = path_join(given, "bin/python3");
    if (path_exists(path))
        return path;
    free(path);
    return path_join(given, "bin/python");
}

static void add_packages(json_t *packages, const char *folder)
{
    struct strings names = folder_list(folder);
    for (size_t i = 0; i < names.count; i++) {
        char *name = names.items[i], *dash;
        if (!g_str_has_suffix(name, ".dist-info") && !g_str_has_suffix(name, ".egg-info"))
            continue;
        *strrchr(name, '.') = '\0';
        if (!(dash = strchr(name, '-')))
            continue;
        *dash = '\0';
        if (!json_object_get(packages, name))
            json_object_set_new(packages, name, json_textf("%.*s", (int)strcspn(dash + 1, "-"), dash + 1));
    }
    strings_free(&names);
}

static json_t *describe(const struct strings *lines)
{
    struct utsname system;
    uname(&system);
    json_t *packages = json_object();
    for (size_t i = LINE_FIRST_PATH; i < lines->count; i++)
        add_packages(packages, lines->items[i]);
    return json_pack("{sososssoso}", "python", json_text(lines->items[LINE_EXECUTABLE]), "version",
                     json_text(lines->items[LINE_VERSION]), "machine", system.machine, "libc",
                     json_textf("glibc %s", gnu_get_libc_version()), "packages", packages);
}

/* Conda packages bring scripts that set what they need, such as which BLAS threading to use. */
static void run_activation_scripts(struct strings *variables, const char *prefix)
{
    static const char script[] = "before=$(env); for file in \"$CONDA_PREFIX\"/etc/conda/activate.d/*.sh; do "
                                 ". \"$file\" >/dev/null 2>&1; done; env | grep -vxF -- \"$before\"";
    char *folder = path_join(prefix, "etc/conda/activate.d");
    struct subprocess shell = {.argv = WORDS("bash", "-c", script),
                               .env = (const char *const *)variables->items,
                               .timeout = QUERY_TIMEOUT};
    struct error ignored;
    char *changed = path_is_folder(folder) ? subprocess_output(&shell, &ignored) : NULL;
    struct strings lines = split_lines(changed ? changed : "");
    for (size_t i = 0; i < lines.count; i++)
        if (strchr(lines.items[i], '='))
            strings_add(variables, lines.items[i]);
    strings_free(&lines);
    free(changed);
    free(folder);
}

static void activate(struct strings *variables, const char *prefix)
{
    char *conda = path_join(prefix, "conda-meta"), *venv = path_join(prefix, "pyvenv.cfg");
    if (path_exists(conda) || path_exists(venv)) {
        list_add(variables, g_strdup_printf("PATH=%s/bin:%s", prefix,
                                            getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin"));
        list_add(variables,
                 g_strdup_printf("%s=%s", path_exists(venv) ? "VIRTUAL_ENV" : "CONDA_PREFIX", prefix));
    }
    if (path_exists(conda))
        run_activation_scripts(variables, prefix);
    free(conda);
    free(venv);
}

static bool is_supported(const struct strings *lines, const char *given, struct error *err)
{
    if (lines->count < LINE_FIRST_PATH) {
        error_set(err, "%s is not a Python interpreter", given);
        return false;
    }
    const char *version = lines->items[LINE_VERSION];
    long minor = g_str_has_prefix(version, "3.") ? strtol(version + 2, NULL, 10) : 0;
    if (strcmp(lines->items[LINE_NAME], "cpython") != 0 || minor < OLDEST_MINOR || minor > NEWEST_MINOR)
        return error_set(err, "%s is %s %s; gilroy works with CPython 3.%d to 3.%d", given,
                         lines->items[LINE_NAME], version, OLDEST_MINOR, NEWEST_MINOR);
    return true;
}

enum interpreter_status interpreter_open(struct interpreter *interpreter, const char *given,
                                         struct error *err)
{
    *interpreter = (struct interpreter){0};
    char *executable = executable_in(given);
    struct subprocess_result result;
    subprocess_run(&(struct subprocess){.argv = WORDS(executable, "-c", query), .timeout = QUERY_TIMEOUT},
                   &result, err);
    const char *answer = strstr(result.output, MARK);
    struct strings lines = split_lines(answer ? answer + strlen(MARK) : "");
    enum interpreter_status status = INTERPRETER_UNSUPPORTED;
    if (result.status < 0 && !path_exists(executable)) {
        error_set(err, "there is no Python at %s", given);
        status = INTERPRETER_ABSENT;
    } else if ((result.status == 0 || answer) && is_supported(&lines, given, err)) {
        interpreter->executable = g_strdup(lines.items[LINE_EXECUTABLE]);
        interpreter->environment = describe(&lines);
        activate(&interpreter->variables, lines.items[LINE_PREFIX]);
        status = INTERPRETER_USABLE;
    }
    strings_free(&lines);
    subprocess_result_free(&result);
    free(executable);
    return status;
}

void interpreter_close(struct interpreter *interpreter)
{
    free(interpreter->executable);
    strings_free(&interpreter->variables);
    json_decref(interpreter->environment);
}

bool machine_has_gpu(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return (path_exists("/dev/nvidiactl") || path_exists("/dev/dxg")) &&
           (!visible || (*visible && *visible != '-'));
}

bool interpreter_has(const struct interpreter *interpreter, const struct strings *required,
                     const struct strings *variables, struct error *err)
{
    static const char finder[] =
        "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))";
    for (size_t i = 0; i < required->count; i++) {
        const char *name = required->items[i];
        struct subprocess search = {.argv = WORDS(interpreter->executable, "-c", finder, name),
                                    .env = (const char *const *)variables->items,
                                    .timeout = QUERY_TIMEOUT};
        if (strcmp(name, "gpu") == 0 && !machine_has_gpu())
            return error_set(err, "needs a GPU, and this machine has none");
        if (strcmp(name, "gpu") != 0 && !subprocess_run(&search, NULL, err))
            return error_set(err, "needs the module %s, which %s does not have", name,
                             interpreter->executable);
    }
    return true;
}
