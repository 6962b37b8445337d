#include "process/abilities.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "evidence/symbols.h"
#include "process/gpu.h"
#include "process/scratch.h"
#include "protocol/pythons.h"
#include "util/files.h"
#include "util/subprocess.h"

enum { NAMED_PACKAGES = 6 };

#define WORKS(...) (g_string_append_printf(words, __VA_ARGS__), true)
#define LACKS(...) (g_string_append_printf(words, __VA_ARGS__), false)

static long kernel_setting(const char *path)
{
    char text[16] = "";
    return file_peek(path, text, sizeof text) > 0 ? strtol(text, NULL, 10) : 0;
}

static bool try_release(const struct interpreter *python, GString *words)
{
    const char *version = python->environment->version;
    g_string_append_printf(words, "CPython %s, %s", version, python->executable);
    return strtol(version + strlen("3."), NULL, 10) <= NEWEST_PYTHON ||
           LACKS("\nThis gilroy knows releases up to 3.%d. A run tries what it relies on, and lists the rest "
                 "as unchecked.",
                 NEWEST_PYTHON);
}

static bool try_trial(const struct interpreter *python, GString *words)
{
    struct error err;
    g_autofree char *self = path_of_self(), *folder = scratch_make(SCRATCH_CACHES, &err);
    struct subprocess run = {WORDS(self, "run", "--python", python->executable, "--", "-c", "pass"), folder,
                             .timeout = MAX_QUERY_SECONDS};
    AUTO(subprocess_result) result = {0};
    if (folder && subprocess_run(&run, &result, &err))
        return WORKS("An empty program passes under the guard.");
    return LACKS("An empty program does not pass.\n%s",
                 folder && *result.output ? g_strchomp(result.output) : err.message);
}

static bool can_trace_child(void)
{
    int child = fork();
    if (child == 0)
        _exit(pause());
    bool is_traced = child > 0 && ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
    return is_traced;
}

static bool try_ptrace(G_GNUC_UNUSED const struct interpreter *python, GString *words)
{
    long scope = kernel_setting("/proc/sys/kernel/yama/ptrace_scope");
    if (!can_trace_child())
        return LACKS(
            "Denied, so a stall lacks waits that bypass pthreads, and `inspect` takes only cores.\n%s",
            scope == 3   ? "kernel.yama.ptrace_scope is 3, which holds until the next boot."
            : scope == 2 ? "Use sudo, or `sysctl kernel.yama.ptrace_scope=0`."
                         : "Start the container with --cap-add=SYS_PTRACE.");
    if (scope && geteuid())
        return LACKS("Allowed for trials, but not for `inspect PID`.\n"
                     "Use sudo for that, or `sysctl kernel.yama.ptrace_scope=0`.");
    return WORKS("Allowed for trials, and for `inspect PID` of your own processes.");
}

static bool try_watchpoints(G_GNUC_UNUSED const struct interpreter *python, GString *words)
{
    static char watched;
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_BREAKPOINT,
                                         .bp_type = HW_BREAKPOINT_W,
                                         .bp_addr = (uintptr_t)&watched,
                                         .bp_len = HW_BREAKPOINT_LEN_1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    struct utsname system;
    uname(&system);
    if (!text_equals(system.machine, "x86_64"))
        return LACKS("Races are named only on x86-64. Here gilroy shows their harm.");
    AUTO_CLOSE int watchpoint = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    int problem = errno;
    if (watchpoint >= 0 && strverscmp(system.release, "5.13") >= 0)
        return WORKS("The processor has them, to catch the other access of a race.");
    g_string_append_printf(words, "None (%s), so pages are protected instead, which is slower.\n",
                           watchpoint >= 0 ? "the kernel is too old" : strerror(problem));
    if (watchpoint >= 0)
        return LACKS("They need Linux 5.13.");
    if (problem != EACCES && problem != EPERM)
        return LACKS("A virtual machine may have no debug registers to give.");
    return LACKS("%s", kernel_setting("/proc/sys/kernel/perf_event_paranoid") > 2
                           ? "Allow them with `sysctl kernel.perf_event_paranoid=2`."
                           : "Start the container with --cap-add=PERFMON.");
}

static bool try_gpu(const struct interpreter *python, GString *words)
{
    struct error err;
    g_autofree char *gpu = gpu_describe(python->variables.items, &err);
    return gpu ? WORKS("%s", gpu)
               : LACKS("None: %s\nScenarios that require one are skipped. A container needs --gpus all.",
                       err.message);
}

static bool has_stripped_library(const char *path, int depth)
{
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) || depth > MAX_FOLDER_DEPTH)
        return false;
    if (g_str_has_suffix(path, ".so") || strstr(path_name(path), ".so."))
        return symbols_are_stripped(path);
    AUTO(strings) names = folder_list(path);
    list_foreach (name, names) {
        g_autofree char *inner = path_join(path, name);
        if (has_stripped_library(inner, depth + 1))
            return true;
    }
    return false;
}

static void list_stripped_packages(const char *folder, struct strings *stripped)
{
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        g_autofree char *path = path_join(folder, name);
        if (has_stripped_library(path, 0))
            strings_add_once(stripped, "%.*s", (int)strcspn(name, "."), name);
    }
}

static bool try_symbols(const struct interpreter *python, GString *words)
{
    static const char query[] =
        "import sys; files = [line.split(None, 5)[-1].strip() for line in open('/proc/self/maps')]\n"
        "print(next((file for file in files if '/libpython3' in file), sys.executable))\n"
        "print(*[folder for folder in sys.path if folder.endswith('-packages')], sep='\\n')";
    struct error err;
    g_autofree char *answer = subprocess_output(
        &(struct subprocess){WORDS(python->executable, "-c", query), .timeout = MAX_QUERY_SECONDS}, &err);
    g_auto(GStrv) paths = g_strsplit(answer ? answer : "", "\n", -1);
    if (!*paths)
        return LACKS("Could not be looked for: %s", answer ? "Python gave no answer" : err.message);
    AUTO(strings) stripped = {0};
    if (symbols_are_stripped(*paths))
        strings_add(&stripped, "Python itself");
    for (char **folder = paths + 1; *folder; folder++)
        list_stripped_packages(*folder, &stripped);
    if (!stripped.count)
        return WORKS("Python and the libraries in its packages have their functions' names.");
    for (size_t i = 0; i < MIN(stripped.count, NAMED_PACKAGES); i++)
        g_string_append_printf(words, "%s%s",
                               i ? ", " : "Stripped, in whole or in part: ", stripped.items[i]);
    if (stripped.count > NAMED_PACKAGES)
        g_string_append_printf(words, " and %zu more", stripped.count - NAMED_PACKAGES);
    return LACKS(
        ".\nA culprit there is named by its offset. Install its debug package, or build it with -g.");
}

static bool try_debugger(G_GNUC_UNUSED const struct interpreter *python, GString *words)
{
    g_autofree char *gdb = g_find_program_in_path("gdb");
    return gdb ? WORKS("%s", gdb) : LACKS("Not on PATH. Install it for `replay --gdb`.");
}

const struct ability abilities[] = {
    {"python", try_release, false}, {"trials", try_trial, true},
    {"ptrace", try_ptrace, false},  {"watchpoints", try_watchpoints, false},
    {"GPU", try_gpu, false},        {"symbols", try_symbols, false},
    {"gdb", try_debugger, false},   {0},
};
