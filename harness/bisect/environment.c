#include "bisect/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bisect/version.h"
#include "util/files.h"
#include "util/json.h"

struct base_python {
    json_t *facts; /* what DESCRIBE prints */
};

/* "pip" is pip's own package, or else the wheel that venv would install it from. "sites" is a Python list. */
static const char DESCRIBE[] =
    "import sys\n"
    "sys.path[:] = filter(None, sys.path)\n"
    "import glob, importlib.util, json, os, site, sysconfig\n"
    "sites = site.getsitepackages() + [site.getusersitepackages()]\n"
    "own = importlib.util.find_spec('pip')\n"
    "folders = [sysconfig.get_config_var('WHEEL_PKG_DIR'), os.path.dirname(os.__file__) + "
    "'/ensurepip/_bundled']\n"
    "pips = [os.path.dirname(own.origin)] if own and own.origin else []\n"
    "pips += [wheel for folder in folders if folder for wheel in glob.glob(glob.escape(folder) + "
    "'/pip-*.whl')]\n"
    "print(json.dumps({'executable': sys.executable, 'prefix': sys.prefix, 'pip': (pips + [''])[0],\n"
    "                  'sites': ascii([path for path in sys.path if path in sites])}))";

static const char FIND_SITE[] = "import sysconfig; print(sysconfig.get_path('purelib', 'posix_prefix'))";
static const char FIND_VERSION[] = "import importlib.metadata as m, sys; print(m.version(sys.argv[1]))";

/* A .pth file or a sitecustomize may print first. */
static const char *last_line(const char *text)
{
    return strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
}

struct base_python *base_python_open(const char *python, struct error *err)
{
    char *text = subprocess_output(&(struct subprocess){.argv = WORDS(python, "-c", DESCRIBE)}, err);
    if (!text)
        return NULL;
    json_t *facts = json_loads(last_line(text), 0, NULL);
    free(text);
    if (!json_get_text(facts, "pip")[0]) {
        error_set(err, facts ? "%s has no pip, which --package needs" : "%s does not seem to be a Python",
                  python);
        json_decref(facts);
        return NULL;
    }
    struct base_python *base = xcalloc(1, sizeof *base);
    base->facts = facts;
    return base;
}

void base_python_free(struct base_python *base)
{
    if (base)
        json_decref(base->facts);
    free(base);
}

static void add_words(struct strings *list, const char *const *words)
{
    for (; *words; words++)
        strings_add(list, *words);
}

bool base_python_list_releases(const struct base_python *base, const char *package, bool prereleases,
                               struct strings *versions, struct error *err)
{
    static const char heading[] = "Available versions:";
    const char *pip = json_get_text(base->facts, "pip");
    struct strings argv = {0};
    add_words(&argv, WORDS(json_get_text(base->facts, "executable"), "-m", "pip", "index", "versions",
                           package, "--no-input", "--disable-pip-version-check", "--ignore-requires-python",
                           prereleases ? "--pre" : NULL));
    char *path = g_str_has_suffix(pip, ".whl") ? g_strdup_printf("PYTHONPATH=%s", pip) : NULL;
    struct subprocess command = {.argv = (const char *const *)argv.items, .env = WORDS("PIP_QUIET=0", path)};
    struct error cause = {"pip printed no list"};
    char *text = subprocess_output(&command, &cause), *rest = text ? strstr(text, heading) : NULL;
    if (rest) {
        rest[strcspn(rest, "\n")] = '\0';
        rest += strlen(heading);
    }
    for (const char *word; (word = strsep(&rest, ", "));)
        if (word[0])
            strings_add(versions, word);
    free(text);
    free(path);
    strings_free(&argv);
    return versions->count || error_set(err, "cannot list the releases of %s: %s", package, cause.message);
}

/* After the environment's own packages, so that those come first. addsitedir also reads the base's .pth
 * files. */
static bool show_base_packages(const struct base_python *base, const char *python, struct error *err)
{
    char *site = subprocess_output(&(struct subprocess){.argv = WORDS(python, "-I", "-c", FIND_SITE)}, err);
    if (!site)
        return false;
    char *path = path_join(last_line(site), "gilroy-base.pth");
    char *line =
        g_strdup_printf("import site; list(map(site.addsitedir, %s))\n", json_get_text(base->facts, "sites"));
    bool ok = file_write(path, line, strlen(line), err);
    free(line);
    free(path);
    free(site);
    return ok;
}

static bool link_into(const char *folder, const char *target, struct error *err)
{
    char *link = path_join(folder, path_name(target));
    bool ok =
        folder_make(folder, err) && (symlink(target, link) == 0 || error_errno(err, "cannot make %s", link));
    free(link);
    return ok;
}

/* The base's pip runs inside the environment. There it takes the packages that it can see for installed, and
 * never removes one that lies outside. It is lent through a folder that holds nothing else. */
static bool install(const struct base_python *base, const char *folder, const char *python,
                    const struct environment_recipe *recipe, const struct workshop *workshop,
                    struct error *err)
{
    const char *pip = json_get_text(base->facts, "pip");
    char *lent = path_join(folder, "lent"),
         *settings = path_join(json_get_text(base->facts, "prefix"), "pip.conf");
    char *path = g_strdup_printf("PYTHONPATH=%s", g_str_has_suffix(pip, ".whl") ? pip : lent);
    struct strings argv = {0};
    add_words(&argv,
              WORDS(python, "-m", "pip", "install", "--only-binary=:all:", "--no-user", "--no-input",
                    "--disable-pip-version-check", "--no-warn-script-location", "--no-warn-conflicts", "--"));
    char *release = g_strdup_printf("%s==%s", recipe->package, recipe->version);
    list_add(&argv, release);
    for (size_t i = 0; i < recipe->others->count; i++)
        strings_add(&argv, recipe->others->items[i]);
    struct subprocess command = {.argv = (const char *const *)argv.items,
                                 .env = WORDS(path, "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"),
                                 .log = workshop->log,
                                 .cancelled = workshop->cancelled};
    struct error cause;
    bool ok = link_into(lent, pip, err) && (!path_exists(settings) || link_into(folder, settings, err));
    if (ok && !subprocess_run(&command, NULL, &cause)) {
        const char *said = cause.message + (g_str_has_prefix(cause.message, python) ? strlen(python) : 0);
        bool absent = strstr(said, "No matching distribution") && g_str_has_suffix(said, release);
        ok = absent ? error_set(err, "pip finds no wheel for this Python") : error_set(err, "pip%s", said);
    }
    strings_free(&argv);
    free(path);
    free(settings);
    free(lent);
    return ok;
}

/* A copy on PYTHONPATH would win over every release, and make them all look alike. */
static bool check_version(const char *folder, const char *python, const struct environment_recipe *recipe,
                          struct error *err)
{
    struct subprocess command = {.argv = WORDS(python, "-c", FIND_VERSION, recipe->package),
                                 .directory = folder};
    char *found = subprocess_output(&command, err);
    bool ok = found && (version_matches(last_line(found), recipe->version) ||
                        error_set(err, "%s %s hides the release that was installed; is it on PYTHONPATH?",
                                  recipe->package, last_line(found)));
    free(found);
    return ok;
}

bool environment_make(const struct base_python *base, const char *folder,
                      const struct environment_recipe *recipe, const struct workshop *workshop,
                      struct error *err)
{
    const char *executable = json_get_text(base->facts, "executable");
    struct subprocess make = {.argv = WORDS(executable, "-I", "-m", "venv", "--without-pip", folder),
                              .log = workshop->log};
    char *python = path_join(folder, "bin/python");
    bool ok =
        subprocess_run(&make, NULL, err) && (recipe->isolated || show_base_packages(base, python, err)) &&
        install(base, folder, python, recipe, workshop, err) && check_version(folder, python, recipe, err);
    free(python);
    return ok;
}
