#include "process/runner.h"

#include <sys/socket.h>
#include <unistd.h>

#include "process/live.h"
#include "process/orders.h"
#include "process/proc.h"
#include "process/scratch.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"

/* A warm process is replaced after this many times as long as it took to load, or once it has doubled and
 * grown by this much. That bounds what a leak takes, and the reruns that confirm a finding. */
enum { WARM_LIFE = 20, WARM_GROWTH = 256 << 20, EXCLUSIVE_SHARE = 4 };
#define TEAR_DOWN_PATIENCE 60.0

static struct template *template_for(struct runner *runner, const struct trial *trial)
{
    return &runner->templates[trial->audit.task == AUDIT_LEAKS ? TEMPLATE_AUDITED : trial->mix.memory_checks];
}

/* Has pytest tear one test's fixtures down and set the trial's up. Returns its kept_flags, or 0 where it has
 * ended, as it does for a test with no name. Needs no lock. */
static int move_to_test(const struct runner *runner, const struct monitor_request *request,
                        const struct trial *trial)
{
    const struct launch *template = request->launch;
    starter_remove_evidence(template->folder, false);
    if (!orders_write(trial, SERVICE_IMPORT, &(struct sharing){0}, runner->starter.settings, template->folder,
                      IGNORED) ||
        send(template->control_socket, &(char){REQUEST_TEST}, 1, MSG_NOSIGNAL) != 1)
        return 0;
    AUTO(trial_evidence) moving = monitor_trial(request);
    return moving.kept_flags;
}

static void end_template(const struct runner *runner, struct template *template)
{
    struct launch *launch = &template->launch;
    struct monitor_request request = {launch, launch->pid, .patience.fixed = TEAR_DOWN_PATIENCE,
                                      .memory_limit = UINT64_MAX};
    if (template->test && launch->folder && !interrupt_received())
        move_to_test(runner, &request,
                     &(struct trial){.mix.test = "", .traits = &(struct subject_traits){0}});
    g_clear_pointer(&template->test, g_free);
    launch_end(launch);
}

/* For a template that has come to the trial's test, or has failed to. */
static void settle_at_test(struct runner *runner, const struct trial *trial, int flags)
{
    struct template *template = template_for(runner, trial);
    g_free(template->test);
    template->test = flags ? g_strdup(trial->mix.test) : NULL;
    runner->starter.knowledge->never_fork |= (flags & KEPT_THREADS) != 0;
    if (flags && !(flags & KEPT_THREADS))
        return;
    g_mutex_unlock(runner->starter.lock);
    end_template(runner, template);
    g_mutex_lock(runner->starter.lock);
}

static void follow_to_test(struct runner *runner, const struct trial *trial)
{
    struct template *template = template_for(runner, trial);
    if (!template->launch.folder || text_equals(template->test, trial->mix.test))
        return;
    struct monitor_request request = starter_request(&runner->starter, trial, &template->launch);
    request.pid = template->launch.pid;
    g_mutex_unlock(runner->starter.lock);
    int flags = move_to_test(runner, &request, trial);
    g_mutex_lock(runner->starter.lock);
    settle_at_test(runner, trial, flags);
}

static void start_template(struct runner *runner, struct launch *template, const struct trial *trial,
                           const char *const *arguments)
{
    AUTO(trial_evidence) loading = {0};
    starter_run_new(&runner->starter, template, SERVICE_IMPORT, trial, arguments, &loading, IGNORED);
    if (loading.kept_flags && trial->mix.test)
        settle_at_test(runner, trial, loading.kept_flags);
    if (loading.kept_flags)
        return;
    /* If it did not load, a fresh process will meet the same trouble, and say what it was. */
    struct knowledge *knowledge = runner->starter.knowledge;
    knowledge->never_fork = knowledge->sharing.import_unforkable = true;
    earlies_free(runner->starter.earlies);
    if (loading.ending == ENDED_LOADED && !sharing_allows(&knowledge->sharing, trial))
        knowledge_note(knowledge, "Every trial starts a new process, since importing the workload leaves "
                                  "threads, children or subinterpreters that a fork would lose.");
    launch_end(template);
}

static bool may_fork(const struct runner *runner, const struct trial *trial)
{
    return !runner->starter.knowledge->never_fork && !trial_needs_new_process(trial) && !trial->own_caches;
}

/* A large one must make way too, or the machine would have to hold several copies of a model. */
static void learn_holdings(const struct runner *runner, struct kept *kept, const struct trial *trial,
                           int flags)
{
    uint64_t bytes = proc_resident_bytes(kept->launch.pid);
    kept->exclusive =
        flags & KEPT_EXCLUSIVE ||
        bytes > starter_request(&runner->starter, trial, &kept->launch).memory_limit / EXCLUSIVE_SHARE;
    if (kept->lineage.earlier_trials == 1)
        kept->most_bytes = 2 * bytes + WARM_GROWTH;
    kept->spent |= !flags || (kept->most_bytes && bytes > kept->most_bytes);
}

/* Returns NULL where it did not load. The trial's own setup will then say why. */
static struct kept *load_kept(struct runner *runner, const struct trial *trial, const char *const *arguments)
{
    struct sharing *sharing = &runner->starter.knowledge->sharing;
    struct trial alone = trial_on_one_thread(trial), calm = trial_without_faults(&alone);
    calm.own_caches = calm.census = false;
    shelf_make_way(runner->shelf);
    struct kept *kept = shelf_add(runner->shelf, trial);
    AUTO(trial_evidence) loading = {0};
    sharing->loads++;
    kept->running = true;
    starter_run_new(&runner->starter, &kept->launch, SERVICE_SETUP, &calm, arguments, &loading, IGNORED);
    kept->running = false;
    kept->given = sharing_given(trial, evidence_root(&loading)->header.setup.reads);
    kept->lineage.warm = sharing->stays_warm = loading.kept_flags & KEPT_WARM;
    kept->lineage.shared_setup = true;
    kept->seconds_left = WARM_LIFE * (loading.seconds + sharing_context_seconds(sharing));
    learn_holdings(runner, kept, trial, loading.kept_flags);
    if (!kept->spent && sharing_suits(kept->given, trial)) {
        knowledge_note(runner->starter.knowledge,
                       "Trials share one %s, %s. `fork: false` gives each its own.",
                       sharing->setup.uses_driver ? "CUDA context" : "slow setup",
                       kept->lineage.warm ? "and follow each other in a process that can't be forked"
                                          : "and are forked after it");
        return kept;
    }
    sharing_rule_out(sharing, SHARE_WARM);
    kept->spent = true;
    shelf_put_back(&kept);
    return NULL;
}

static void age(const struct runner *runner, struct kept *kept, const struct trial *trial,
                const struct trial_evidence *evidence)
{
    kept->lineage.earlier_trials++;
    kept->lineage.earlier_steps += evidence_root(evidence)->header.steps;
    kept->lineage.earlier_faults |= log_first(evidence_root(evidence), RECORD_FAULT) != NULL;
    kept->seconds_left -= evidence->seconds;
    kept->spent |= kept->seconds_left < 0;
    learn_holdings(runner, kept, trial, evidence->kept_flags);
}

/* Returns whether the trial was run, on a setup that it shares. */
static bool run_kept(struct runner *runner, const struct trial *trial, const char *const *arguments,
                     struct trial_evidence *evidence)
{
    const struct sharing *sharing = &runner->starter.knowledge->sharing;
    if (!sharing_allows(sharing, trial) ||
        (trial->own_caches && settings_has_cached(runner->starter.settings)))
        return false;
    double began = clock_seconds();
    struct kept *kept = shelf_take(runner->shelf, trial);
    if (kept && !kept->lineage.warm && sharing->best != SHARE_BY_FORK) {
        kept->spent = true;
        shelf_put_back(&kept);
    }
    if (!kept && sharing->setup.reads & SETUP_READS_SEED && !trial_has_faults(trial))
        knowledge_note(runner->starter.knowledge,
                       "Each trial runs the slow setup again, since that reads ctx.seed.");
    if (!kept && sharing_is_worth_loading(sharing, trial) && !interrupt_received())
        kept = load_kept(runner, trial, arguments);
    if (kept && kept->lineage.earlier_trials && !sharing_allows_warm(sharing, trial))
        shelf_put_back(&kept);
    if (!kept)
        return false;
    double load_seconds = clock_seconds() - began;
    runner->kept = kept;
    kept->running = true;
    bool ran = starter_run_served(&runner->starter, &kept->launch, kept->lineage.warm, trial, evidence);
    kept->running = false;
    kept->spent |= !ran;
    if (!ran)
        return false;
    evidence->lineage = kept->lineage;
    evidence->load_seconds = load_seconds;
    if (kept->lineage.warm)
        age(runner, kept, trial, evidence);
    return true;
}

bool runner_run(struct runner *runner, const struct trial *trial, const char *const *arguments,
                struct trial_evidence *evidence, struct error *err)
{
    struct launch *template = &template_for(runner, trial)->launch;
    *evidence = (struct trial_evidence){.ending = ENDED_BY_INTERRUPT};
    launch_end(&runner->fresh);
    shelf_put_back(&runner->kept);
    if (run_kept(runner, trial, arguments, evidence))
        return true;
    shelf_make_way(runner->shelf);
    if (may_fork(runner, trial) && trial->mix.test)
        follow_to_test(runner, trial);
    if (may_fork(runner, trial) && !template->folder && !interrupt_received()) {
        start_template(runner, template, trial, arguments);
        if (!template->folder && run_kept(runner, trial, arguments, evidence))
            return true;
    }
    if (interrupt_received())
        return true;
    if (may_fork(runner, trial)) {
        if (starter_run_served(&runner->starter, template, false, trial, evidence))
            return true;
        launch_end(template);
    }
    return starter_run_new(&runner->starter, &runner->fresh, SERVICE_NONE, trial, arguments, evidence, err);
}

void runner_foresee(struct runner *runner, const struct trial *trial, size_t count,
                    const char *const *arguments)
{
    const struct knowledge *knowledge = runner->starter.knowledge;
    /* A second copy of a model, or of a CUDA context, may not fit. */
    if (knowledge->never_fork || knowledge->sharing.loads || knowledge->sharing.setup.uses_driver ||
        knowledge->sharing.setup.writes & 1 << STAGE_LOADING)
        return;
    bool lacks_template = !template_for(runner, trial)->launch.folder && !trial_follows_blocks(trial);
    size_t wanted = (may_fork(runner, trial) ? 0 : count) + (lacks_template && !trial->mix.memory_checks);
    earlies_provide(runner->starter.earlies, wanted, trial, runner->starter.settings, arguments);
}

bool runner_would_fork(const struct runner *runner, const struct trial *trial)
{
    return may_fork(runner, trial) && !sharing_allows(&runner->starter.knowledge->sharing, trial);
}

struct process_header runner_peek(const struct runner *runner)
{
    const char *folder = runner->fresh.folder;
    AUTO(strings) names = folder ? folder_list(folder) : (struct strings){0};
    struct process_header header = {0};
    list_foreach (name, names) {
        struct live_process root;
        if (!g_str_has_prefix(name, ROOT_PREFIX) || !live_open(&root, folder, name))
            continue;
        live_read_header(&root);
        header = root.header;
        live_leave(&root);
    }
    return header;
}

static void remove_aside(struct runner *runner)
{
    if (runner->aside)
        folder_remove(runner->aside);
    g_clear_pointer(&runner->aside, g_free);
}

bool runner_set_aside(struct runner *runner, struct trial_evidence *evidence)
{
    if (text_equals(evidence->folder, runner->aside))
        return true;
    remove_aside(runner);
    if (!(runner->aside = scratch_make(SCRATCH_EVIDENCE, IGNORED)))
        return false;
    AUTO(strings) names = folder_list(evidence->folder);
    list_foreach (name, names) {
        g_autofree char *from = path_join(evidence->folder, name), *to = path_join(runner->aside, name);
        if (g_str_has_prefix(name, DATA_PREFIX) && link(from, to) != 0)
            return false;
    }
    g_free(evidence->folder);
    evidence->folder = g_strdup(runner->aside);
    return true;
}

void runner_distrust(struct runner *runner)
{
    if (runner->kept && runner->kept->lineage.warm)
        runner->kept->spent = true;
}

void runner_stop(struct runner *runner)
{
    shelf_put_back(&runner->kept);
    launch_end(&runner->fresh);
    remove_aside(runner);
    for (size_t i = 0; i < COUNT_OF(runner->templates); i++)
        end_template(runner, &runner->templates[i]);
}
