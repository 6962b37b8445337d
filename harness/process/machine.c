#include "process/machine.h"

#include <gnu/libc-version.h>
#include <sched.h>
#include <sys/utsname.h>

#include "util/files.h"

/* ARM has no name for its model, only a number. */
static char *cpu_model(void)
{
    g_autofree char *text = NULL;
    g_autoptr(GRegex) line = g_regex_new("^(?:model name|CPU part)\\s*: (.+)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool found =
        g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) && g_regex_match(line, text, 0, &match);
    return found ? g_match_info_fetch(match, 1) : NULL;
}

int machine_processors(void)
{
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    return CPU_COUNT(&allowed);
}

bool machine_has_spare_memory(void)
{
    char text[256];
    file_peek("/proc/meminfo", text, sizeof text);
    const char *available = strstr(text, "MemAvailable:");
    return available &&
           2 * strtoull(strchr(available, ':') + 1, NULL, 10) > strtoull(strchr(text, ':') + 1, NULL, 10);
}

/* A pool's size sets the order of its sums. It is one thread for each processor, unless a variable says. */
static char *thread_count(char **variables)
{
    int count = machine_processors();
    GString *text = g_string_new("");
    g_string_printf(text, "%d processor%s", count, count == 1 ? "" : "s");
    static const char *const names[] = {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *own = g_environ_getenv(variables, names[i]), *value = own ? own : getenv(names[i]);
        if (value && *value)
            g_string_append_printf(text, " with %s=%s", names[i], value);
    }
    return g_string_free(text, false);
}

void machine_describe(struct environment *environment, char **variables)
{
    struct utsname system;
    uname(&system);
    g_autofree char *cpu = cpu_model(), *threads = thread_count(variables);
    text_set(&environment->machine, system.machine);
    text_setf(&environment->libc, "glibc %s", gnu_get_libc_version());
    text_set(&environment->cpu, cpu);
    text_set(&environment->threads, threads);
}
