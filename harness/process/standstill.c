#include "process/standstill.h"

#include <math.h>

#include "detect/threads.h"
#include "detect/words.h"
#include "evidence/stacks.h"
#include "process/proc.h"
#include "protocol/roles.h"
#include "util/clock.h"
#include "util/files.h"

/* It doubles after each look. */
#define FIRST_SILENCE 5.0
/* Of one processor: enough for threads that tick. */
#define IDLE_SHARE 0.1
#define ANSWER_TIME 0.1

static double own_cpu_seconds(int pid)
{
    double seconds = proc_cpu_seconds(pid);
    AUTO(numbers) tids = proc_threads(pid);
    list_foreach (tid, tids) {
        struct thread_snapshot thread = {0};
        proc_read_thread(pid, (int)tid, &thread);
        if (g_str_has_prefix(thread.name, HELPER_NAME))
            seconds -= proc_thread_cpu_seconds(pid, (int)tid);
    }
    return seconds;
}

/* The innermost line outside Python's own library, if there is one. */
static void add_place(GString *text, const struct process_log *log, int tid, double since)
{
    const char *stack = "";
    log_foreach (log, event, RECORD_WAITING)
        if (event->record.tid == tid && event->record.time >= since)
            stack = event->python_stack;
    AUTO(trace) trace = trace_of_python(stack);
    const struct python_frame *place = trace.python;
    for (size_t i = trace.python_frames.count; i-- > 0;)
        if (!strstr(trace.python_frames.items[i]->file, "/lib/python3"))
            place = trace.python_frames.items[i];
    if (place)
        g_string_append_printf(text, ", at %s:%" PRId64 " in %s", path_name(place->file), place->line,
                               place->function);
}

static char *label_of(const struct snapshot *now, const struct thread_snapshot *thread)
{
    return thread->slot.role == ROLE_LIBRARY && !thread_has_own_name(thread->name)
               ? g_strdup_printf("worker thread %td", thread - now->threads)
               : thread_label(thread->slot.role, thread->slot.index, thread->name);
}

static void add_threads(GString *text, struct live_process *process, bool is_child, double since)
{
    const struct snapshot *now = &process->snapshots[0];
    struct process_log *log = live_read_log(process);
    for (size_t i = 0; i < now->count; i++) {
        const struct thread_snapshot *thread = &now->threads[i];
        if (roles[thread->slot.role].helper)
            continue;
        bool is_known = thread->slot.wait != WAIT_NONE;
        const struct thread_snapshot *holder = is_known ? snapshot_thread(now, thread->slot.owner) : NULL;
        g_autofree char *label = label_of(now, thread), *holder_label = holder ? label_of(now, holder) : NULL;
        g_string_append_printf(text, "  %s", label);
        if (is_child)
            g_string_append_printf(text, " of process %d", process->pid);
        if (is_known)
            g_string_append_printf(text, " waits for %s", words_wait(thread->slot.wait));
        else
            g_string_append_printf(text, " %s", proc_call(process->pid, thread->slot.tid).words);
        if (holder)
            g_string_append_printf(text, ", held by %s", holder_label);
        add_place(text, log, thread->slot.tid, since);
        g_string_append_c(text, '\n');
    }
    log_free(log);
}

static void describe(struct live_process *root, struct live_process *children, size_t child_count,
                     double seconds)
{
    /* Of all trials, since each of a program's would say the same. */
    static guint last_said;
    double asked = clock_seconds();
    if (root)
        live_ask_where(root);
    for (size_t i = 0; i < child_count; i++)
        live_ask_where(&children[i]);
    clock_sleep(ANSWER_TIME);
    g_autoptr(GString) text = g_string_new("");
    if (root)
        add_threads(text, root, false, asked);
    for (size_t i = 0; i < child_count; i++)
        add_threads(text, &children[i], true, asked);
    guint hash = g_string_hash(text);
    if (text->len && __atomic_exchange_n(&last_said, hash, __ATOMIC_RELAXED) != hash)
        fprintf(stderr,
                "gilroy: the program has stood still for %.0f s, with no proof of a deadlock:\n%s%s\n",
                seconds, text->str, "gilroy goes on waiting. --timeout sets a limit.");
}

void standstill_end(struct standstill *standstill)
{
    standstill->since = 0;
}

void standstill_check(struct standstill *standstill, struct live_process *root, struct live_process *children,
                      size_t child_count)
{
    double silence = clock_seconds() - standstill->since;
    if (standstill->since > 0 && silence < ldexp(FIRST_SILENCE, standstill->looks))
        return;
    double cpu_seconds = root ? own_cpu_seconds(root->pid) : 0;
    for (size_t i = 0; i < child_count; i++)
        cpu_seconds += own_cpu_seconds(children[i].pid);
    if (standstill->since > 0 && fabs(cpu_seconds - standstill->cpu_seconds) < IDLE_SHARE * silence) {
        describe(root, children, child_count, silence);
        standstill->looks++;
    }
    standstill->since = clock_seconds();
    standstill->cpu_seconds = cpu_seconds;
}
