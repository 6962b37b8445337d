#include "probe/entry/attach.h"

#include <locale.h>
#include <sys/auxv.h>

#include "probe/base/loader.h"
#include "probe/entry/forks.h"
#include "probe/hooks/crash.h"
#include "probe/hooks/guard.h"
#include "probe/hooks/threads.h"
#include "probe/recording/evidence.h"

static object *(*init_posix)(void);

/* An audit hook added before Python has chosen its allocator would be freed through the wrong one.
 * Every start-up imports posix, well after that choice. So does each subinterpreter, later. */
static object *init_posix_and_hook(void)
{
    static bool hooked;
    if (!hooked || !py.Py_IsInitialized()) {
        start_expect_python();
        py.PySys_AddAuditHook(start_on_audit_event, NULL);
    }
    if (!hooked)
        guard_note_object_allocator();
    hooked = true;
    return init_posix();
}

static void hook_start_up(void)
{
    struct builtin_module {
        const char *name;
        object *(*init)(void);
    } **builtins = python_symbol("PyImport_Inittab");
    for (struct builtin_module *module = *builtins; module->name; module++) {
        if (strcmp(module->name, "posix") == 0) {
            init_posix = module->init;
            module->init = init_posix_and_hook;
        }
    }
}

static bool claim_root(void)
{
    if (probe.instructions.command) {
        const char *beneath = getenv(BENEATH_VARIABLE);
        bool is_first = !beneath || !*beneath;
        setenv(BENEATH_VARIABLE, "1", true);
        return is_first;
    }
    int claim = probe_open(O_WRONLY | O_CREAT | O_EXCL, CLAIM_FILE);
    if (claim >= 0)
        close(claim);
    return claim >= 0;
}

/* As python3.13t, python3.11-dbg and Red Hat's platform-python are called. */
static bool is_pythons_executable(void)
{
    char path[PATH_MAX] = "";
    const char *name = readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? basename(path) : "python";
    name += strncmp(name, "platform-", strlen("platform-")) == 0 ? strlen("platform-") : 0;
    if (strncmp(name, "python", strlen("python")) != 0)
        return false;
    name += strlen("python") + strspn(name + strlen("python"), "0123456789.dmt");
    return !*name || strcmp(name, "-dbg") == 0;
}

static void attach(void)
{
    const char *folder = getenv(TRIAL_VARIABLE);
    if (!folder || strlen(folder) >= sizeof probe.folder)
        return;
    memcpy(probe.folder, folder, strlen(folder));
    if (!probe_read_instructions())
        return;
    bool is_known = python_resolve();
    probe.root = is_known && claim_root();
    probe.pid = getpid();
    probe.is_embedded = (!probe.root || probe.instructions.command) && !is_pythons_executable();
    evidence_open(false);
    if (!is_known) {
        probe_note_limit(LIMIT_UNKNOWN_PYTHON);
        probe.state = NULL;
    }
    if (!probe.state)
        return;
    modules_refresh();
    if (probe.is_embedded)
        modules_split_host();
    loader_find_lock();
    threads_start();
    crash_install();
    pthread_atfork(NULL, NULL, forks_follow);
    hook_start_up();
}

static bool has_attached;

/* Shells, compilers and pyenv's shims inherit the probe too. */
__attribute__((constructor)) static void attach_at_start(void)
{
    has_attached = libc_lookup(RTLD_DEFAULT, "PyImport_Inittab") != NULL;
    if (has_attached)
        attach();
}

/* Every interpreter asks this as it first reads its settings, however it came into the process. */
INTERPOSER char *setlocale(int category, const char *locale)
{
    static uintptr_t last_asker;
    if (category == LC_CTYPE && !locale && !LOAD(has_attached) && getenv(TRIAL_VARIABLE) &&
        EXCHANGE(last_asker, CALLER) != CALLER && python_look_in(CALLER) && !EXCHANGE(has_attached, true)) {
        probe.attached_late = true;
        attach();
    }
    return libc()->setlocale(category, locale);
}
