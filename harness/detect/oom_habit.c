#include "detect/oom_habit.h"

#include "util/files.h"

bool oom_gives_up_aloud(const struct finding *finding)
{
    const char *gives_up = "(out of|not enough|insufficient) (\\w+ )?memory|alloc(ation)? fail|"
                           "(failed to|unable to|cannot) (re)?allocate";
    g_autofree char *line = finding->output ? text_last_line(finding->output) : NULL;
    return line && !strstr(line, "MemoryError") && g_regex_match_simple(gives_up, line, G_REGEX_CASELESS, 0);
}

static bool share(const struct sighting *sighting, const char *module, const char *cause)
{
    identity_share(sighting->finding, module, cause);
    sighting->finding->habit = g_str_hash(module) ^ g_str_hash(cause);
    return true;
}

/* NULL unless the harm is a crash. */
static const struct frame *crasher(const struct sighting *sighting)
{
    const struct finding *finding = sighting->finding;
    return sighting->harm != HARM_CRASH ? NULL
           : finding->mishandled_by     ? finding->mishandled_by
                                        : finding->culprit;
}

/* Binding generators write most of a module's initialisation, and so repeat a mistake in each. */
static bool share_import(const struct sighting *sighting)
{
    const struct finding *finding = sighting->finding;
    if (!finding->culprit ||
        !g_str_has_prefix(python_frame_file(innermost(finding->python_stack)), "<frozen importlib"))
        return false;
    list_foreach (importer, finding->python_stack) {
        if (!python_frame_is_installed(importer))
            continue;
        g_auto(GStrv) parts = g_strsplit(strstr(importer->file, "-packages/"), "/", 3);
        return share(sighting, parts[1], "import");
    }
    return false;
}

/* A library that says it is out of memory, and then dies, does so by one policy. */
static bool share_handler(const struct sighting *sighting)
{
    return crasher(sighting) && oom_gives_up_aloud(sighting->finding) &&
           share(sighting, crasher(sighting)->module, "gives up");
}

/* A module that trusts one small request mostly trusts them all, often through one macro. */
static bool share_small_crash(const struct sighting *sighting)
{
    return sighting->finding->minor && crasher(sighting) &&
           share(sighting, crasher(sighting)->module, "unchecked");
}

/* From its file on, its words are the same in each module that is built from that, as for each precision. */
static bool share_assertion(const struct sighting *sighting)
{
    if (!crasher(sighting) || !sighting->finding->output)
        return false;
    g_autofree char *line = text_last_line(sighting->finding->output);
    g_autoptr(GRegex) assertion = g_regex_new("\\w+\\.\\w+:\\d+.*assert.*", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!line || !g_regex_match(assertion, line, 0, &match))
        return false;
    g_autofree char *words = g_match_info_fetch(match, 0);
    /* A small one stays with its module's other crashes too. */
    share_small_crash(sighting);
    return share(sighting, "assertion", words);
}

/* Whichever task is lost, in whichever module, the same code waits for it. */
static bool share_small_stall(const struct sighting *sighting)
{
    const struct frame *waiter = sighting->symptom->culprit;
    return sighting->finding->minor && (sighting->harm == HARM_DEADLOCK || sighting->harm == HARM_HANG) &&
           waiter && share(sighting, waiter->module, "stalls");
}

/* Code that was built without exceptions in mind catches none. Under a `min_size`, one `catch` in the
 * function that Python called is still enough for all beneath it. */
static bool share_uncaught(const struct sighting *sighting)
{
    const struct frame *entry = sighting->finding->mishandled_by;
    const char *scope = sighting->is_of_any_size ? "bad_alloc" : frame_function(entry);
    return entry && strstr(sighting->symptom->title, "nothing catches") && *scope &&
           share(sighting, entry->module, scope);
}

/* A package's `except` takes in the failures of all that its line calls. */
static bool share_swallower(const struct sighting *sighting)
{
    const struct python_frame *inner = innermost(sighting->finding->python_stack);
    if (!harm_is_silent(sighting->harm) || !python_frame_is_installed(inner))
        return false;
    g_autofree char *line = g_strdup_printf("%s:%" PRId64, inner->function, inner->line);
    return share(sighting, path_name(inner->file), line);
}

static bool is_in_new(const struct trace *trace, int at)
{
    return g_str_has_prefix(trace_function(trace, at), "operator new");
}

/* C++ goes on after a failed `new` only through a `catch`, and one of those takes in all beneath it. */
static bool share_catcher(const struct sighting *sighting)
{
    const struct trace trace = {.frames = sighting->finding->stack};
    /* The `nothrow` form calls the other, and catches for itself. */
    bool throws = is_in_new(&trace, 0) && !is_in_new(&trace, 1);
    return sighting->harm == HARM_WRONG_ANSWER && throws && sighting->finding->culprit &&
           share(sighting, sighting->finding->culprit->module, "swallows");
}

/* For a caller of the culprit. Its bare name would give the id of whatever goes wrong with its own requests.
 */
static bool share_deed(const struct sighting *sighting, const struct frame *doer, const char *deed)
{
    g_autofree char *cause = g_strconcat(frame_name(doer), " ", deed, NULL);
    return *frame_name(doer) && !text_equals(frame_name(doer), frame_name(sighting->finding->culprit)) &&
           share(sighting, doer->module, cause);
}

/* C hands a failure up from call to call, and one that drops it drops those of all beneath. */
static bool share_ignorer(const struct sighting *sighting)
{
    const struct trace trace = {.frames = sighting->finding->stack};
    const struct frame *called = trace_frame(&trace, trace_called_in_entry(&trace));
    return sighting->harm == HARM_WRONG_ANSWER && share_deed(sighting, called, "ignores");
}

/* One clean-up that is wrong is wrong whichever of the calls before it has failed. */
static bool share_mishandler(const struct sighting *sighting)
{
    const struct finding *finding = sighting->finding;
    return sighting->harm == HARM_CRASH && !finding->is_split &&
           share_deed(sighting, finding->mishandled_by, "mishandles");
}

/* A finding has only the first habit that fits, since it would make one of any two. */
void oom_share_if_habitual(const struct sighting *sighting)
{
    static bool (*const habits[])(const struct sighting *) = {
        share_import,      share_handler,   share_assertion, share_uncaught, share_small_crash,
        share_small_stall, share_swallower, share_catcher,   share_ignorer,  share_mishandler};
    for (size_t i = 0; sighting->finding->fault && sighting->symptom && i < COUNT_OF(habits); i++)
        if (habits[i](sighting))
            return;
}
