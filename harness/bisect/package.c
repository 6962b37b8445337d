#include "bisect/package.h"

#include <unistd.h>

#include "util/files.h"
#include "util/interrupt.h"

/* A search goes back to its latest few releases, and a large package takes gigabytes for each. */
enum { KEPT_ENVIRONMENTS = 3 };

/* What DESCRIBE prints of the base Python. PIP is pip's own package, or else the wheel that venv would
 * install it from. SITES is a Python list. */
enum { EXECUTABLE, PREFIX, PIP, SITES, FACT_COUNT };
static const char DESCRIBE[] =
    "import sys\n"
    "sys.path[:] = filter(None, sys.path)\n"
    "import glob, importlib.util, os, site, sysconfig, urllib.parse\n"
    "sites = site.getsitepackages() + [site.getusersitepackages()]\n"
    "own = importlib.util.find_spec('pip')\n"
    "folders = [sysconfig.get_config_var('WHEEL_PKG_DIR'), os.path.dirname(os.__file__) + "
    "'/ensurepip/_bundled']\n"
    "pips = [os.path.dirname(own.origin)] if own and own.origin else []\n"
    "pips += [wheel for folder in folders if folder for wheel in glob.glob(glob.escape(folder) + "
    "'/pip-*.whl')]\n"
    "facts = sys.executable, sys.prefix, (pips + [''])[0], ascii([p for p in sys.path if p in sites])\n"
    "print(*(urllib.parse.quote(os.fsencode(fact)) for fact in facts))";

static const char FIND_SITE[] = "import sysconfig; print(sysconfig.get_path('purelib', 'posix_prefix'))";
static const char FIND_VERSION[] = "import importlib.metadata as m, sys; print(m.version(sys.argv[1]))";

static char *plain_form(const char *version)
{
    version += g_ascii_tolower(version[0]) == 'v';
    size_t numbers = strspn(version, "0123456789.!");
    numbers -= numbers && version[numbers - 1] == '.';
    size_t kept = numbers;
    while (kept > 2 && strncmp(version + kept - 2, ".0", 2) == 0)
        kept -= 2;
    return g_strdup_printf("%.*s%s", (int)kept, version, version + numbers);
}

bool version_matches(const char *version, const char *wanted)
{
    g_autofree char *ours = plain_form(version), *theirs = plain_form(wanted);
    if (!strchr(theirs, '+'))
        ours[strcspn(ours, "+")] = '\0';
    return g_ascii_strcasecmp(ours, theirs) == 0;
}

bool version_is_prerelease(const char *version)
{
    /* Of the letters in a, b, rc and dev, none is in "post". */
    return strcspn(version, "abcdABCD") < strcspn(version, "+");
}

/* The last line, since a .pth file or a sitecustomize may print first. Or NULL. */
static char *ask(const char *folder, const char *const *argv, struct error *err)
{
    g_autofree char *text = subprocess_output(&(struct subprocess){.argv = argv, .directory = folder}, err);
    return text ? text_last_line(text) : NULL;
}

static bool examine_base(const char *python, struct strings *facts, struct error *err)
{
    g_autofree char *line = ask(NULL, WORDS(python, "-c", DESCRIBE), err);
    if (!line)
        return false;
    for (char *rest = line, *word; (word = strsep(&rest, " "));)
        list_add(facts, g_uri_unescape_string(word, NULL));
    if (!facts->items || g_strv_length(facts->items) != FACT_COUNT)
        return error_set(err, "%s does not seem to be a Python", python);
    return facts->items[PIP][0] || error_set(err, "%s has no pip, which --package needs", python);
}

/* Those that pip's configuration offers, newest first. */
static bool list_versions(char **base, const char *package, bool prereleases, struct strings *versions,
                          struct error *err)
{
    g_autofree char *path =
        g_str_has_suffix(base[PIP], ".whl") ? g_strdup_printf("PYTHONPATH=%s", base[PIP]) : NULL;
    struct subprocess command = {.argv = WORDS(base[EXECUTABLE], "-m", "pip", "index", "versions", package,
                                               "--no-input", "--disable-pip-version-check",
                                               "--ignore-requires-python", prereleases ? "--pre" : NULL),
                                 .env = WORDS("PIP_QUIET=0", path)};
    struct error cause = {"pip printed no list"};
    g_autofree char *text = subprocess_output(&command, &cause);
    char *rest = text ? strstr(text, "Available versions:") : NULL, *line = strsep(&rest, "\n");
    strsep(&line, ":"); /* skips that heading */
    for (const char *word; (word = strsep(&line, ", "));)
        if (word[0])
            strings_add(versions, word);
    if (!versions->count)
        error_set(err, "cannot list the releases of %s: %s", package, cause.message);
    return versions->count > 0;
}

/* After the environment's own packages, so that those come first. addsitedir also reads the base's .pth
 * files. */
static bool show_base_packages(char **base, const char *python, struct error *err)
{
    g_autofree char *site = ask(NULL, WORDS(python, "-I", "-c", FIND_SITE), err);
    g_autofree char *path = site ? path_join(site, "gilroy-base.pth") : NULL;
    g_autofree char *line = g_strdup_printf("import site; list(map(site.addsitedir, %s))\n", base[SITES]);
    return path && file_write(path, line, strlen(line), err);
}

static bool link_into(const char *folder, const char *target, struct error *err)
{
    g_autofree char *link = path_join(folder, path_name(target));
    return folder_make(folder, err) &&
           (symlink(target, link) == 0 || error_errno(err, "cannot make %s", link));
}

/* The base's pip runs inside the environment. There it takes the packages that it can see for installed, and
 * never removes one that lies outside. It is lent through a folder that holds nothing else. */
static bool install(char **base, const char *folder, const struct range *range, const char *version,
                    const char *log, struct error *err)
{
    g_autofree char *lent = path_join(folder, "lent"), *settings = path_join(base[PREFIX], "pip.conf");
    if (!link_into(lent, base[PIP], err) || (path_exists(settings) && !link_into(folder, settings, err)))
        return false;
    g_autofree char *path =
        g_strdup_printf("PYTHONPATH=%s", g_str_has_suffix(base[PIP], ".whl") ? base[PIP] : lent);
    g_autofree char *python = path_join(folder, "bin/python");
    g_autofree char *release = g_strdup_printf("%s==%s", range->package, version);
    AUTO(strings) argv = {0};
    strings_add_all(&argv, WORDS(python, "-m", "pip", "install", "--only-binary=:all:", "--no-user",
                                 "--no-input", "--disable-pip-version-check", "--no-warn-script-location",
                                 "--no-warn-conflicts", "--", release));
    strings_add_all(&argv, WORDS_OF(range->with));
    struct subprocess command = {WORDS_OF(argv), .env = WORDS(path, "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"),
                                 .log = log, .cancelled = interrupt_received};
    struct error cause;
    if (subprocess_run(&command, NULL, &cause))
        return true;
    const char *said = cause.message + (g_str_has_prefix(cause.message, python) ? strlen(python) : 0);
    bool absent = strstr(said, "No matching distribution") && g_str_has_suffix(said, release);
    return absent ? error_set(err, "pip finds no wheel for this Python") : error_set(err, "pip%s", said);
}

static bool make_environment(char **base, const char *folder, const struct range *range, const char *version,
                             const char *log, struct error *err)
{
    struct subprocess make = {WORDS(base[EXECUTABLE], "-I", "-m", "venv", "--without-pip", folder),
                              .log = log};
    g_autofree char *python = path_join(folder, "bin/python");
    if (!subprocess_run(&make, NULL, err) || (!range->isolated && !show_base_packages(base, python, err)) ||
        !install(base, folder, range, version, log, err))
        return false;
    /* A copy on PYTHONPATH would win over every release, and make them all look alike. */
    g_autofree char *found = ask(folder, WORDS(python, "-c", FIND_VERSION, range->package), err);
    return found && (version_matches(found, version) ||
                     error_set(err, "%s %s hides the release that was installed; is it on PYTHONPATH?",
                               range->package, found));
}

static char *folder_of(const struct build *build, size_t index)
{
    return g_strdup_printf("%s/environment-%zu", build->folder, index);
}

static bool prepare(struct revisions *revisions, size_t index, const struct build *build)
{
    struct numbers *installed = &revisions->installed;
    if (installed->count == KEPT_ENVIRONMENTS) {
        g_autofree char *oldest = folder_of(build, (size_t)installed->items[0]);
        folder_remove(oldest);
        revisions->ready[installed->items[0]] = false;
        list_remove(installed, 0);
    }
    struct revision *release = &revisions->items[index];
    g_autofree char *folder = folder_of(build, index), *python = path_join(folder, "bin/python");
    if (!make_environment(revisions->base_python.items, folder, &revisions->range, release->name, build->log,
                          build->err)) {
        folder_remove(folder);
        return false;
    }
    release->python = g_intern_string(python);
    list_add(installed, (int64_t)index);
    return true;
}

static bool find_end(const struct strings *versions, const char *package, const char *option,
                     const char *wanted, size_t *index, struct error *err)
{
    /* The oldest match is the one without a local part, where there is one. */
    for (*index = versions->count; (*index)-- > 0;)
        if (version_matches(versions->items[*index], wanted))
            return true;
    return error_set(err, "--%s: pip offers no %s %s for this Python; it has %zu releases, from %s to %s",
                     option, package, wanted, versions->count, versions->items[versions->count - 1],
                     versions->items[0]);
}

bool package_list_releases(struct revisions *revisions, struct error *err)
{
    const struct range *range = &revisions->range;
    revisions->noun = "release";
    revisions->prepare = prepare;
    const char *package = range->package;
    if (!g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9._-]*\\z", package, G_REGEX_RAW, 0))
        return error_set(err, "--package: \"%s\" is not a package's name", package);
    AUTO(strings) versions = {0};
    bool early = version_is_prerelease(range->good) || version_is_prerelease(range->bad);
    size_t good, bad;
    if (!examine_base(range->python, &revisions->base_python, err) ||
        !list_versions(revisions->base_python.items, package, early, &versions, err) ||
        !find_end(&versions, package, "good", range->good, &good, err) ||
        !find_end(&versions, package, "bad", range->bad, &bad, err))
        return false;
    if (good == bad)
        return error_set(err, "--good and --bad are the same release");
    revisions->finds_fix = good < bad;
    for (size_t i = good;; i = good < bad ? i + 1 : i - 1) {
        const char *version = versions.items[i];
        if (i != good && i != bad && version_is_prerelease(version))
            continue;
        size_t index = revisions_add(revisions, version, version, NULL);
        if (index != GOOD_END)
            graph_link(&revisions->graph, index, index - 1);
        if (i == bad)
            return true;
    }
}
