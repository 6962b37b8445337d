#include "detect/oom_cause.h"

#include "finding/mishandling.h"

/* When a wrapper hands out NULL and none of its callers checks, they all crash, and that is one mistake. */
static void group_under_wrapper(struct finding *finding, const struct trace *trace, int culprit)
{
    const struct frame *wrapper = trace_frame(trace, trace_culprit(trace));
    if (culprit < 0 || wrapper == trace_frame(trace, culprit) || strstr(frame_function(wrapper), "std::"))
        return;
    regroup_by_function(finding, frame_module(wrapper), frame_function(wrapper));
    draft_title(finding, "callers of %s crash when a small allocation fails", frame_name(wrapper));
}

/* Within one library, the title already sends the reader to the right people. */
static void name_mishandler(struct finding *finding, const struct trace *trace,
                            const struct sighting *sighting)
{
    const struct frame *frame = mishandling_find(trace, sighting->symptom, sighting->harm);
    object_set(&finding->mishandled_by, frame);
    g_autofree char *name = frame_label(frame);
    if (!finding_is_anothers_doing(finding))
        return;
    draft_title(finding, "%s, since %s mishandles it", finding->title, name);
    /* An offset would change with each build. */
    if (*frame_name(frame))
        regroup_apart(finding, frame->module, frame->function ? frame->function : frame->name);
}

/* With RUST_BACKTRACE, its last words are too far back to have been kept. */
static bool is_rusts_abort(const struct finding *symptom)
{
    bool is_handled = symptom->output && g_regex_match_simple("^memory allocation of \\d+ bytes failed$",
                                                              symptom->output, G_REGEX_MULTILINE, 0);
    list_foreach (frame, symptom->stack)
        is_handled |= text_has_any(frame_name(frame), WORDS("alloc::handle_alloc_error", "alloc::rust_oom"));
    return is_handled && finding_is(symptom, KIND_CRASH);
}

/* It is the language's choice, so one finding stands for all of a library's allocations. */
static void group_as_rusts(struct finding *finding, const char *title)
{
    regroup_by_function(finding, frame_module(finding->culprit), "handle_alloc_error");
    draft_title(finding, "%s, as Rust means it to", title);
    draft_note(finding,
               "Rust aborts when any allocation fails, unless it is made with try_reserve or its like.");
}

static bool is_for_thread_state(const struct trace *trace)
{
    for (int at = 0; at < trace_culprit(trace); at++)
        if (text_equals(trace_function(trace, at), "PyGILState_Ensure"))
            return true;
    return false;
}

/* That call has no way to fail, so whichever library makes it is innocent. */
static void group_as_thread_state(struct finding *finding)
{
    regroup_by_function(finding, "interpreter", "PyGILState_Ensure");
    draft_title(finding, "PyGILState_Ensure can't report a failure: %s", finding->title);
}

/* Any container may make a small request, so each of a module's functions shows that it never catches one. */
static void group_as_uncaught(struct finding *finding)
{
    g_autofree char *module = module_stem(finding->mishandled_by->module);
    regroup_by_function(finding, module, "bad_alloc");
    draft_title(finding, "%s lets std::bad_alloc escape: %s", module, finding->title);
}

void oom_find_cause(struct finding *finding, const struct trace *trace, int culprit,
                    const struct sighting *sighting)
{
    const struct finding *symptom = sighting->symptom;
    bool is_small_crash = finding->minor && finding_is(symptom, KIND_CRASH);
    g_autofree char *own_title = g_strdup(finding->title);
    if (is_small_crash)
        group_under_wrapper(finding, trace, culprit);
    if (is_rusts_abort(symptom)) {
        group_as_rusts(finding, own_title);
        return;
    }
    if (finding_is(symptom, KIND_CRASH) && is_for_thread_state(trace)) {
        group_as_thread_state(finding);
        return;
    }
    name_mishandler(finding, trace, sighting);
    if (is_small_crash && finding->mishandled_by &&
        strstr(symptom->title, "nothing catches: 'std::bad_alloc'"))
        group_as_uncaught(finding);
}

/* Binding generators write most of a module's initialisation, and so repeat a mistake in each. */
static char *importing_package(const struct finding *finding)
{
    if (!finding->culprit ||
        !g_str_has_prefix(python_frame_file(innermost(finding->python_stack)), "<frozen importlib"))
        return NULL;
    list_foreach (importer, finding->python_stack) {
        if (!python_frame_is_installed(importer))
            continue;
        g_auto(GStrv) parts = g_strsplit(strstr(importer->file, "-packages/"), "/", 3);
        return g_strdup(parts[1]);
    }
    return NULL;
}

/* Without their numbers. A library that says it is out of memory, and then dies, has one handler for that. */
static char *last_words_about_memory(const char *output)
{
    const char *gives_up =
        "(out of|not enough|insufficient) (\\w+ )?memory|alloc(ation)? fail|(failed|unable) to allocate";
    g_autofree char *line = output ? text_last_line(output) : NULL;
    if (!line || strstr(line, "MemoryError") || !g_regex_match_simple(gives_up, line, G_REGEX_CASELESS, 0))
        return NULL;
    g_auto(GStrv) parts = g_regex_split_simple("\\d+", line, 0, 0);
    return g_strjoinv("#", parts);
}

/* A finding joins one group, since it would make one of any two. */
void oom_share_if_habitual(const struct sighting *sighting)
{
    struct finding *finding = sighting->finding;
    if (!finding->fault)
        return;
    const struct frame *careless = finding->mishandled_by ? finding->mishandled_by : finding->culprit;
    bool crashes = careless && sighting->harm == HARM_CRASH;
    bool stalls =
        (sighting->harm == HARM_DEADLOCK || sighting->harm == HARM_HANG) && sighting->symptom->culprit;
    g_autofree char *package = importing_package(finding), *words = last_words_about_memory(finding->output);
    if (package)
        identity_share(finding, package, "import");
    else if (crashes && (words || finding->minor))
        identity_share(finding, careless->module, words ? words : "unchecked");
    /* Whichever task is lost, in whichever module, the same code waits for it. */
    else if (stalls && finding->minor)
        identity_share(finding, sighting->symptom->culprit->module, "stalls");
}
