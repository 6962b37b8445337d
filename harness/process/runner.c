#include "process/runner.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "process/leftovers.h"
#include "process/monitor.h"
#include "process/orders.h"
#include "process/proc.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/interrupt.h"

/* A warm process is replaced after this many times as long as it took to load, or once it has doubled and
 * grown by this much. That bounds what a leak takes, and the reruns that confirm a finding. */
enum { WARM_LIFE = 20, WARM_GROWTH = 256 << 20, EXCLUSIVE_SHARE = 4 };
#define TEAR_DOWN_PATIENCE 60.0

static bool write_instructions(const struct runner *runner, const struct trial *trial, const char *folder,
                               enum service service, struct error *err)
{
    return orders_write(trial, service, &runner->knowledge->sharing, runner->settings, folder, err);
}

static void add_debugger(struct strings *argv)
{
    g_autofree char *self = path_of_self(), *quoted = text_shell_quote(self);
    g_autofree char *wrapper = g_strdup_printf("--eval-command=set exec-wrapper %s keeper exec", quoted);
    strings_add_all(argv, WORDS("gdb", "-q", wrapper, "--eval-command=set print thread-events off",
                                "--eval-command=run", "--eval-command=backtrace 16", "--args"));
}

static struct monitor_request request_for(const struct runner *runner, const struct trial *trial,
                                          const struct launch *launch)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t share = machine / 4 * 3 / (uint64_t)MAX(runner->settings->jobs, 1);
    return (struct monitor_request){
        .launch = launch,
        .echo = trial->echo,
        .debugged = trial->debugged,
        .is_command = trial->mix.is_command && !trial->debugged,
        .patience = pace_patience(&runner->knowledge->pace, trial, knowledge_case_count(runner->knowledge)),
        .memory_limit = trial->mix.memory_limit ? trial->mix.memory_limit : share};
}

/* Such a step may leave temporary files, which would trip the trials after it. */
static bool cuts_steps_short(const struct trial *trial)
{
    return trial->traits->takes_steps && (ways[trial->way].reach == REACH_EVENT || trial_has_faults(trial));
}

/* Leaves `drive` NULL for a trial that is not to be stopped. */
static bool open_drive(const struct runner *runner, const struct trial *trial, const struct launch *launch,
                       char **client_variables, struct drive **drive, struct error *err)
{
    struct drive_request request = {trial->mix.drive,
                                    trial->mix.ready,
                                    client_variables,
                                    .directory = runner->settings->checkout ? runner->settings->checkout
                                                                            : trial->mix.directory,
                                    .seconds = trial->time_limit,
                                    .timeout = trial->mix.timeout,
                                    .until_audited = trial->audit.task == AUDIT_LEAKS,
                                    .is_guess = !trial->traits->serves,
                                    .echo = trial->echo};
    return !(trial->traits->serves || trial->may_serve) || (*drive = drive_open(&request, launch, err));
}

static bool run_new_process(struct runner *runner, struct launch *launch, enum service service,
                            const struct trial *trial, const char *const *arguments,
                            struct trial_evidence *evidence, struct error *err)
{
    const struct process_settings *settings = runner->settings;
    if (!launch_prepare(launch, trial->own_caches, err) ||
        !write_instructions(runner, trial, launch->folder, service, err) ||
        (trial->mix.params.count && !orders_write_params(&trial->mix.params, launch->folder, err)))
        return false;
    AUTO(strings) argv = {0};
    if (trial->debugged)
        add_debugger(&argv);
    if (!trial->mix.is_command)
        strings_add(&argv, settings->interpreter.executable);
    strings_add_all(&argv, arguments);
    g_auto(GStrv) variables = settings_variables(settings, trial, launch->folder, launch->caches);
    struct launch_request start = {.argv = argv.items,
                                   .variables = variables,
                                   .directory =
                                       settings->checkout ? settings->checkout : trial->mix.directory,
                                   .is_template = service != SERVICE_NONE,
                                   .takes_input = trial->traits->has_side_effects,
                                   .takes_terminal = trial->debugged || trial->echo,
                                   .is_debugger = trial->debugged};
    struct monitor_request request = request_for(runner, trial, launch);
    g_auto(GStrv) client_variables = settings_client_variables(settings, trial);
    g_mutex_unlock(runner->lock);
    bool sweeps = !service && cuts_steps_short(trial);
    AUTO(strings) temporary = sweeps ? settings_list_temporary(settings) : (struct strings){0};
    bool started = open_drive(runner, trial, launch, client_variables, &request.drive, err) &&
                   launch_start(launch, &start, err);
    request.pid = launch->pid;
    if (started)
        *evidence = monitor_trial(&request);
    if (request.drive)
        evidence->served = drive_close(request.drive, started && evidence->ending == ENDED_BY_ITSELF &&
                                                          (!evidence->status || evidence->status == SIGTERM));
    if (sweeps)
        settings_sweep_temporary(settings, &temporary);
    input_close(g_steal_pointer(&launch->input));
    g_mutex_lock(runner->lock);
    return started;
}

/* A warm process and its children go on writing to their files. */
static void remove_evidence(const char *folder, bool warm)
{
    AUTO(strings) names = folder_list(folder);
    list_foreach (name, names) {
        if (g_strv_contains(WORDS(PARAMS_FILE, CLAIM_FILE), name) || (warm && log_pid_of_file(name)))
            continue;
        g_autofree char *path = path_join(folder, name);
        leftovers_remove_of_file(name);
        unlink(path);
    }
}

/* Fails where the server has died, as it may by a trial's hand. */
static bool run_served(struct runner *runner, struct launch *server, bool warm, const struct trial *trial,
                       struct trial_evidence *evidence)
{
    struct monitor_request request = request_for(runner, trial, server);
    struct control_message started = {0};
    g_mutex_unlock(runner->lock);
    launch_end_strays(server);
    remove_evidence(server->folder, warm);
    bool sweeps = !warm && cuts_steps_short(trial);
    AUTO(strings) temporary = sweeps ? settings_list_temporary(runner->settings) : (struct strings){0};
    struct timeval limit = {.tv_sec = (time_t)FIRST_PATIENCE};
    setsockopt(server->control_socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    bool began =
        write_instructions(runner, trial, server->folder, SERVICE_NONE, IGNORED) &&
        send(server->control_socket, &(char){REQUEST_TRIAL}, 1, MSG_NOSIGNAL) == 1 &&
        TEMP_FAILURE_RETRY(recv(server->control_socket, &started, sizeof started, 0)) == sizeof started &&
        started.type == CONTROL_STARTED && started.value > 1;
    request.forked = !warm;
    request.pid = started.value;
    if (began) {
        *evidence = monitor_trial(&request);
        evidence->forked = true;
    }
    if (sweeps)
        settings_sweep_temporary(runner->settings, &temporary);
    g_mutex_lock(runner->lock);
    return began;
}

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
    remove_evidence(template->folder, false);
    if (!orders_write(trial, SERVICE_IMPORT, &(struct sharing){0}, runner->settings, template->folder,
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
    runner->knowledge->never_fork |= (flags & KEPT_THREADS) != 0;
    if (flags && !(flags & KEPT_THREADS))
        return;
    g_mutex_unlock(runner->lock);
    end_template(runner, template);
    g_mutex_lock(runner->lock);
}

static void follow_to_test(struct runner *runner, const struct trial *trial)
{
    struct template *template = template_for(runner, trial);
    if (!template->launch.folder || text_equals(template->test, trial->mix.test))
        return;
    struct monitor_request request = request_for(runner, trial, &template->launch);
    request.pid = template->launch.pid;
    g_mutex_unlock(runner->lock);
    int flags = move_to_test(runner, &request, trial);
    g_mutex_lock(runner->lock);
    settle_at_test(runner, trial, flags);
}

static void start_template(struct runner *runner, struct launch *template, const struct trial *trial,
                           const char *const *arguments)
{
    AUTO(trial_evidence) loading = {0};
    run_new_process(runner, template, SERVICE_IMPORT, trial, arguments, &loading, IGNORED);
    if (loading.kept_flags && trial->mix.test)
        settle_at_test(runner, trial, loading.kept_flags);
    if (loading.kept_flags)
        return;
    /* If it did not load, a fresh process will meet the same trouble, and say what it was. */
    struct knowledge *knowledge = runner->knowledge;
    knowledge->never_fork = knowledge->sharing.import_unforkable = true;
    if (loading.ending == ENDED_LOADED && !sharing_allows(&knowledge->sharing, trial))
        knowledge_note(knowledge, "Every trial starts a new process, since importing the workload leaves "
                                  "threads or children that a fork would lose.");
    launch_end(template);
}

static bool may_fork(const struct runner *runner, const struct trial *trial)
{
    return !runner->knowledge->never_fork && !trial_needs_new_process(trial) && !trial->own_caches;
}

/* A large one must make way too, or the machine would have to hold several copies of a model. */
static void learn_holdings(const struct runner *runner, struct kept *kept, const struct trial *trial,
                           int flags)
{
    uint64_t bytes = proc_resident_bytes(kept->launch.pid);
    kept->exclusive = flags & KEPT_EXCLUSIVE ||
                      bytes > request_for(runner, trial, &kept->launch).memory_limit / EXCLUSIVE_SHARE;
    if (kept->lineage.earlier_trials == 1)
        kept->most_bytes = 2 * bytes + WARM_GROWTH;
    kept->spent |= !flags || (kept->most_bytes && bytes > kept->most_bytes);
}

/* Returns NULL where it did not load. The trial's own setup will then say why. */
static struct kept *load_kept(struct runner *runner, const struct trial *trial, const char *const *arguments)
{
    struct sharing *sharing = &runner->knowledge->sharing;
    struct trial alone = trial_on_one_thread(trial), calm = trial_without_faults(&alone);
    calm.own_caches = calm.census = false;
    shelf_make_way(runner->shelf);
    struct kept *kept = shelf_add(runner->shelf, trial);
    AUTO(trial_evidence) loading = {0};
    sharing->loads++;
    kept->running = true;
    run_new_process(runner, &kept->launch, SERVICE_SETUP, &calm, arguments, &loading, IGNORED);
    kept->running = false;
    kept->given = sharing_given(trial, evidence_root(&loading)->header.setup.reads);
    kept->lineage.warm = sharing->stays_warm = loading.kept_flags & KEPT_WARM;
    kept->lineage.shared_setup = true;
    kept->seconds_left = WARM_LIFE * (loading.seconds + sharing_context_seconds(sharing));
    learn_holdings(runner, kept, trial, loading.kept_flags);
    if (!kept->spent && sharing_suits(kept->given, trial)) {
        knowledge_note(runner->knowledge, "Trials share one %s, %s. `fork: false` gives each its own.",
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
    const struct sharing *sharing = &runner->knowledge->sharing;
    if (!sharing_allows(sharing, trial) || (trial->own_caches && settings_has_cached(runner->settings)))
        return false;
    double began = clock_seconds();
    struct kept *kept = shelf_take(runner->shelf, trial);
    if (kept && !kept->lineage.warm && sharing->best != SHARE_BY_FORK) {
        kept->spent = true;
        shelf_put_back(&kept);
    }
    if (!kept && sharing->setup.reads & SETUP_READS_SEED && !trial_has_faults(trial))
        knowledge_note(runner->knowledge, "Each trial runs the slow setup again, since that reads ctx.seed.");
    if (!kept && sharing_is_worth_loading(sharing, trial) && !interrupt_received())
        kept = load_kept(runner, trial, arguments);
    if (kept && kept->lineage.earlier_trials && !sharing_allows_warm(sharing, trial))
        shelf_put_back(&kept);
    if (!kept)
        return false;
    double load_seconds = clock_seconds() - began;
    runner->kept = kept;
    kept->running = true;
    bool ran = run_served(runner, &kept->launch, kept->lineage.warm, trial, evidence);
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
        if (run_served(runner, template, false, trial, evidence))
            return true;
        launch_end(template);
    }
    return run_new_process(runner, &runner->fresh, SERVICE_NONE, trial, arguments, evidence, err);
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
    for (size_t i = 0; i < COUNT_OF(runner->templates); i++)
        end_template(runner, &runner->templates[i]);
}
