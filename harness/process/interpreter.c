#include "process/interpreter.h"

#include "process/gpu.h"
#include "protocol/pythons.h"
#include "util/files.h"
#include "util/subprocess.h"

#define MARK "gilroy-answer\n"
enum { LINE_NAME, LINE_VERSION, LINE_EXECUTABLE, LINE_PREFIX, LINE_FIRST_PATH };

/* Python 2 can run this too, so that it is refused in words. */
static const char query[] = "import sys; sys.stdout.write('\\n'.join(['gilroy-answer',"
                            "getattr(getattr(sys, 'implementation', 0), 'name', 'python'),"
                            "'%d.%d.%d' % sys.version_info[:3] + getattr(sys, 'abiflags', ''),"
                            "sys.executable, sys.prefix] + sys.path))";

/* Fails only where no answer came in time. How the command ended is in `result`, and worded in `err`. */
static bool ask(struct subprocess command, const char *question, struct subprocess_result *result,
                struct error *err)
{
    command.timeout = MAX_QUERY_SECONDS;
    subprocess_run(&command, result, err);
    return !result->stopped ||
           error_set(err, "%s took more than %d s %s", command.argv[0], MAX_QUERY_SECONDS, question);
}

static char *executable_in(const char *given)
{
    g_autofree char *python3 = path_join(given, "bin/python3");
    return !path_is_folder(given) ? g_strdup(given)
                                  : path_join(given, path_exists(python3) ? "bin/python3" : "bin/python");
}

static void add_packages(struct environment *environment, const char *folder)
{
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        if (!g_str_has_suffix(name, ".dist-info") && !g_str_has_suffix(name, ".egg-info"))
            continue;
        *strrchr(name, '.') = '\0';
        g_auto(GStrv) words = g_strsplit(name, "-", 3);
        if (words[0] && words[1] && !*environment_version_of(environment, words[0]))
            list_add(&environment->packages, NEW(package, words[0], words[1]));
    }
}

static struct environment *describe(char **lines)
{
    struct environment *environment =
        NEW(environment, .python = lines[LINE_EXECUTABLE], .version = lines[LINE_VERSION]);
    for (char **folder = lines + LINE_FIRST_PATH; *folder; folder++)
        add_packages(environment, *folder);
    return environment;
}

/* Conda packages bring scripts that set what they need, such as which BLAS threading to use. */
static bool run_activation_scripts(struct strings *variables, const char *prefix, struct error *err)
{
    static const char script[] = "before=$(env); for file in \"$CONDA_PREFIX\"/etc/conda/activate.d/*.sh; do "
                                 ". \"$file\" >/dev/null 2>&1; done; env | grep -vxF -- \"$before\"";
    g_autofree char *folder = path_join(prefix, "etc/conda/activate.d");
    g_autofree char *question = g_strconcat("to run the scripts in ", folder, NULL);
    AUTO(subprocess_result) result = {0};
    if (path_is_folder(folder) &&
        !ask((struct subprocess){.argv = WORDS("bash", "-c", script), .env = WORDS_OF(*variables)}, question,
             &result, err))
        return false;
    for (char *rest = result.output, *line; (line = strsep(&rest, "\n"));)
        if (strchr(line, '='))
            strings_add(variables, line);
    return true;
}

static bool activate(struct strings *variables, const char *prefix, struct error *err)
{
    g_autofree char *conda = path_join(prefix, "conda-meta"), *venv = path_join(prefix, "pyvenv.cfg");
    if (path_exists(conda) || path_exists(venv)) {
        strings_add_once(variables, "PATH=%s/bin:%s", prefix,
                         getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
        strings_add_once(variables, "%s=%s", path_exists(venv) ? "VIRTUAL_ENV" : "CONDA_PREFIX", prefix);
    }
    return !path_exists(conda) || run_activation_scripts(variables, prefix, err);
}

static bool check_version(const char *given, const char *name, const char *version, struct error *err)
{
    long minor = g_str_has_prefix(version, "3.") ? strtol(version + 2, NULL, 10) : 0;
    return (text_equals(name, "cpython") && minor >= OLDEST_PYTHON) ||
           error_set(err, "%s is %s %s; gilroy works with CPython 3.%d and later", given, name, version,
                     OLDEST_PYTHON);
}

static bool is_supported(char **lines, const char *given, struct error *err)
{
    if (g_strv_length(lines) < LINE_FIRST_PATH)
        return error_set(err, "%s is not a Python interpreter", given);
    return check_version(given, lines[LINE_NAME], lines[LINE_VERSION], err);
}

bool interpreter_learn(struct interpreter *interpreter, const char *version, const char *executable,
                       const char *path, struct error *err)
{
    struct environment *environment = interpreter->environment;
    g_auto(GStrv) folders = g_strsplit(path, "\n", -1);
    text_set(&environment->python, executable);
    text_set(&environment->version, version);
    objects_free(&environment->packages);
    for (char **folder = folders; *folder; folder++)
        add_packages(environment, *folder);
    return check_version(executable, "cpython", version, err);
}

enum interpreter_status interpreter_open(struct interpreter *interpreter, const char *given,
                                         struct error *err)
{
    *interpreter = (struct interpreter){0};
    g_autofree char *executable = executable_in(given);
    AUTO(subprocess_result) result = {0};
    if (!ask((struct subprocess){.argv = WORDS(executable, "-c", query)}, "to say which Python it is",
             &result, err))
        return INTERPRETER_UNSUPPORTED;
    if (result.status < 0 && !path_exists(executable)) {
        error_set(err, "there is no Python at %s", given);
        return INTERPRETER_ABSENT;
    }
    const char *answer = strstr(result.output, MARK);
    g_auto(GStrv) lines = g_strsplit(answer ? answer + strlen(MARK) : "", "\n", -1);
    if ((result.status != 0 && !answer) || !is_supported(lines, given, err))
        return INTERPRETER_UNSUPPORTED;
    interpreter->executable = g_strdup(lines[LINE_EXECUTABLE]);
    interpreter->environment = describe(lines);
    return activate(&interpreter->variables, lines[LINE_PREFIX], err) ? INTERPRETER_USABLE
                                                                      : INTERPRETER_UNSUPPORTED;
}

void interpreter_free(struct interpreter *interpreter)
{
    g_free(interpreter->executable);
    strings_free(&interpreter->variables);
    object_free(interpreter->environment);
}

struct interpreter interpreter_copy(const struct interpreter *interpreter)
{
    struct interpreter copy = {g_strdup(interpreter->executable),
                               .environment = object_copy(interpreter->environment)};
    list_foreach (variable, interpreter->variables)
        strings_add(&copy.variables, variable);
    return copy;
}

static enum verdict has_gpu(char **variables, struct error *err)
{
    struct error why;
    g_autofree char *gpu = gpu_describe(variables, &why);
    return gpu || error_set(err, "needs a GPU, and %s", why.message) ? VERDICT_PASS : VERDICT_SKIPPED;
}

static enum verdict has_module(const char *python, const char *name, char **variables, struct error *err)
{
    static const char finder[] =
        "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))";
    struct subprocess search = {WORDS(python, "-c", finder, name), .env = (const char *const *)variables};
    g_autofree char *question = g_strconcat("to look for the module ", name, NULL);
    AUTO(subprocess_result) result = {0};
    if (!ask(search, question, &result, err))
        return VERDICT_BROKEN;
    return !result.status || error_set(err, "needs the module %s, which %s does not have", name, python)
               ? VERDICT_PASS
               : VERDICT_SKIPPED;
}

/* Whether a library can use the driver that is there, only it can say. */
static enum verdict holds(const char *python, const char *call, char **variables, struct error *err)
{
    static const char caller[] =
        "import importlib, sys; module, _, name = sys.argv[1][:-2].rpartition('.'); "
        "sys.exit(None if getattr(importlib.import_module(module), name)() else 'a false result')";
    struct subprocess child = {WORDS(python, "-c", caller, call), .env = (const char *const *)variables};
    g_autofree char *question = g_strconcat("to call ", call, NULL);
    AUTO(subprocess_result) result = {0};
    if (!ask(child, question, &result, err))
        return VERDICT_BROKEN;
    g_autofree char *why = text_last_line(result.errors);
    return !result.status || error_set(err, "needs %s, which gives %s", call, *why ? why : "no result")
               ? VERDICT_PASS
               : VERDICT_SKIPPED;
}

enum verdict interpreter_has(const struct interpreter *interpreter, const struct strings *required,
                             char **variables, struct error *err)
{
    const char *python = interpreter->executable ? interpreter->executable : "python3";
    list_foreach (name, *required) {
        enum verdict verdict = text_equals(name, "gpu")       ? has_gpu(variables, err)
                               : g_str_has_suffix(name, "()") ? holds(python, name, variables, err)
                                                              : has_module(python, name, variables, err);
        if (verdict != VERDICT_PASS)
            return verdict;
    }
    return VERDICT_PASS;
}
