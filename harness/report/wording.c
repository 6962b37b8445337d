#include "report/wording.h"

#include <errno.h>

#include "protocol/limits.h"
#include "report/printer.h"
#include "util/files.h"
#include "util/object_json.h"

static const struct member row_members[] = {
    MEMBER(row, label, ALWAYS),
    MEMBER(row, text, ALWAYS),
    MEMBER(row, aside, OPTIONAL),
    MEMBER(row, package, OPTIONAL),
};
static DEFINE_SHAPE(row);

void rows_free(struct rows *rows)
{
    objects_free(rows);
}

struct row *rows_add(struct rows *rows, const char *label, const char *text)
{
    return text && text[0] ? list_add(rows, NEW(row, .label = label, .text = text)) : NULL;
}

struct row *rows_take(struct rows *rows, const char *label, char *text)
{
    struct row *row = rows_add(rows, label, text);
    g_free(text);
    return row;
}

const char *wording_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

struct short_text wording_count(int64_t count, const char *noun)
{
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%" PRId64 " %s%s", count, noun, wording_plural(count));
    return result;
}

char *wording_join(const struct strings *list, const char *separator)
{
    g_autofree char *joined = list->count ? g_strjoinv(separator, list->items) : NULL;
    return text_printable(joined ? joined : "", false);
}

/* The separator goes only between two texts that are there. */
static char *pair(const char *left, const char *separator, const char *right)
{
    return g_strconcat(left, left[0] && right[0] ? separator : "", right, NULL);
}

static char *frame_address(const struct frame *frame)
{
    return g_strdup_printf("%s%s0x%" PRIx64, frame->module, frame->module[0] ? "+" : "", frame->offset);
}

/* The function, or "libx.so+0x1234" where it has none. */
static char *frame_text(const struct frame *frame)
{
    return *frame_name(frame) ? g_strdup(frame_name(frame)) : frame_address(frame);
}

/* Template arguments can fill a screen, and the stacks keep them. */
static char *short_function(const char *function)
{
    g_autofree char *bare = function_bare_name(function);
    return text_clip(strlen(function) > MAX_FUNCTION_NAME / 2 && bare[0] ? bare : function,
                     MAX_FUNCTION_NAME);
}

static char *source_line(const char *file, int64_t line)
{
    return line > 0 ? g_strdup_printf("%s:%" PRId64, file, line) : g_strdup(file);
}

static char *python_place(const char *file, const struct python_frame *frame)
{
    g_autofree char *line = source_line(file, frame->line);
    return pair(line, " in ", frame->function);
}

/* A library's file from its package on, and any other by name. The stacks keep whole paths. */
static const char *short_path(const char *file)
{
    const char *packages = strstr(file, "-packages/"), *name = path_name(file);
    if (packages)
        return packages + strlen("-packages/");
    if (name > file && g_str_has_prefix(name, "__"))
        for (name--; name > file && name[-1] != '/';)
            name--;
    return name;
}

/* The module, unless the frame's name already has it, and the source line. */
static char *frame_place(const struct frame *frame)
{
    const char *file = frame->file ? path_name(frame->file) : "";
    g_autofree char *line = source_line(file, file[0] ? frame->line : 0);
    g_autofree char *address = frame_address(frame);
    return pair(*frame_function(frame) ? frame->module : frame->name ? address : "", ", ", line);
}

char *wording_stacks(const struct frames *native, const struct python_frames *python)
{
    struct printer printer = {.text = g_string_new("")};
    for (size_t i = 0; i < native->count; i++) {
        g_autofree char *name = frame_text(native->items[i]), *place = frame_place(native->items[i]);
        print_text(&printer, STYLE_PLAIN, place[0] ? "#%-3zu%s  (%s)\n" : "#%-3zu%s%s\n", i, name, place);
    }
    list_foreach (frame, *python) {
        g_autofree char *place = python_place(frame->file, frame);
        print_text(&printer, STYLE_PLAIN, "py  %s\n", place);
    }
    return g_string_free(printer.text, false);
}

/* "inference thread 0, without the GIL" */
static char *access_thread(const struct race_access *access)
{
    return pair(access->thread, ", ",
                access->gil == RACE_GIL_RELEASED ? "without the GIL"
                : access->gil == RACE_GIL_HELD   ? "with the GIL"
                                                 : "");
}

static char *access_title(const struct race_access *access)
{
    g_autofree char *thread = access_thread(access);
    return pair(access->write ? "Written" : "Read", " by ", thread);
}

struct rows wording_other_stacks(const struct finding *finding)
{
    struct rows rows = {0};
    for (size_t i = 0; finding->race && i < finding->race->accesses.count; i++) {
        const struct race_access *access = finding->race->accesses.items[i];
        g_autofree char *title = access_title(access);
        rows_take(&rows, title, wording_stacks(&access->stack, &access->python_stack));
    }
    list_foreach (other, finding->stacks) {
        g_autofree char *stacks = wording_stacks(&other->stack, &other->python_stack);
        list_add(&rows, NEW(row, .label = other->title, .text = stacks));
    }
    return rows;
}

char *wording_rate(const struct finding *finding, const struct result *result)
{
    if (finding->inspected)
        return g_strdup(text_equals(finding->inspected, "core") ? "in a core" : "in a live process");
    GString *text = g_string_new("");
    if (result->trials >= finding->hits)
        g_string_printf(text, "%" PRId64 " of ", finding->hits);
    g_string_append(text, wording_count(MAX(result->trials, finding->hits), "trial").text);
    if (finding->first_after > 0)
        g_string_append_printf(text, ", first after %s",
                               finding->first_after < 0.001 ? "under 1 ms"
                                                            : text_seconds(finding->first_after).text);
    return g_string_free(text, false);
}

const char *wording_finding_standing(const struct finding *finding)
{
    return finding_fails(finding) ? "failed"
           : finding->expected    ? "expected"
           : finding->minor       ? "minor"
           : finding->known       ? "known"
                                  : "both";
}

const char *wording_presence(enum presence_status status)
{
    static const char *const words[] = {[PRESENCE_UNDECIDED] = "undecided",
                                        [PRESENCE_BOTH] = "in both",
                                        [PRESENCE_GONE] = "gone",
                                        [PRESENCE_NEW] = "new"};
    return words[status];
}

static struct row *add_frame(struct rows *rows, const char *label, const struct frame *frame)
{
    if (!frame)
        return NULL;
    g_autofree char *name = frame->name              ? text_clip(frame->name, MAX_FUNCTION_NAME)
                            : *frame_function(frame) ? short_function(frame->function)
                                                     : frame_text(frame);
    g_autofree char *place = frame_place(frame);
    return list_add(rows, NEW(row, .label = label, .text = name, .aside = place));
}

static char *some_of(const struct strings *names)
{
    struct printer printer = {.text = g_string_new("")};
    for (size_t i = 0; i < names->count && i < MAX_SHOWN_PLACES; i++)
        print_text(&printer, STYLE_PLAIN, "%s%s", i ? ", " : "", names->items[i]);
    if (names->count > MAX_SHOWN_PLACES)
        print_text(&printer, STYLE_PLAIN, " and %zu more", names->count - MAX_SHOWN_PLACES);
    return g_string_free(printer.text, false);
}

static char *places_of(const struct finding *finding)
{
    AUTO(strings) names = {0};
    for (size_t i = 0; finding->places.count > 1 && i < finding->places.count; i++) {
        const struct place *place = finding->places.items[i];
        g_autofree char *name = short_function(place->function ? place->function : "");
        const char *module = place->module && place->module[0] ? place->module : "?";
        strings_add(&names, name[0] ? name : module);
    }
    return some_of(&names);
}

static void add_accesses(struct rows *rows, const struct race *race)
{
    list_foreach (access, race->accesses) {
        struct frame frame = race_access_frame(access);
        struct row *row = add_frame(rows, access->write ? "written by" : "read by", &frame);
        g_autofree char *thread = access_thread(access), *aside = pair(row->aside, "   ", thread);
        text_set(&row->aside, aside);
    }
}

/* Each line once: both threads are often at the same one. */
static void add_python_lines(struct rows *rows, const struct finding *finding)
{
    AUTO(strings) lines = {0};
    for (size_t i = 0, count = finding->race ? finding->race->accesses.count : 0; i <= count; i++) {
        const struct python_frame *frame =
            i < count ? finding->race->accesses.items[i]->python : finding->python;
        g_autofree char *line = frame ? python_place(short_path(frame->file), frame) : NULL;
        if (line && (i < count || !lines.count))
            strings_add_once(&lines, "%s", line);
    }
    list_foreach (line, lines)
        rows_add(rows, line_at ? "" : "python", line);
}

static void add_harms(struct rows *rows, const struct race *race)
{
    rows_add(rows, "then", race->then);
    for (size_t i = 0; i < race->also.count && i < MAX_SHOWN_PLACES; i++)
        rows_add(rows, i ? "" : "in other trials", race->also.items[i]);
    if (race->also.count > MAX_SHOWN_PLACES)
        rows_take(rows, "", g_strdup_printf("and %zu more", race->also.count - MAX_SHOWN_PLACES));
}

struct rows wording_facts(const struct finding *finding)
{
    struct rows rows = {0};
    const struct race *race = finding->race;
    if (race) {
        add_accesses(&rows, race);
        add_frame(&rows, "allocated by", race->allocated_by);
        rows_take(&rows, "written with", some_of(&race->group));
    } else {
        add_frame(&rows, "culprit", finding->culprit);
        add_frame(&rows, "called by", finding->caller);
        if (!text_equals(frame_function(finding->mishandled_by), frame_function(finding->culprit)) ||
            !text_equals(frame_module(finding->mishandled_by), frame_module(finding->culprit)))
            add_frame(&rows, "mishandled by", finding->mishandled_by);
    }
    add_python_lines(&rows, finding);
    rows_add(&rows, "test", finding->test);
    if (race)
        add_harms(&rows, race);
    if (finding->mismatch)
        rows_add(&rows, "difference", finding->mismatch->summary);
    if (finding->mismatch && finding->mismatch->order.count > 1)
        rows_take(&rows, "order", wording_join(&finding->mismatch->order, ", then "));
    list_foreach (detail, finding->details)
        rows_add(&rows, detail->label, detail->text);
    rows_take(&rows, "seen in", places_of(finding));
    rows_add(&rows, "known", finding->known);
    if (finding->against)
        rows_add(&rows, wording_presence(finding->against->status), finding->against->evidence);
    return rows;
}

static char *wait_in_words(const struct wait *wait)
{
    const char *thread = wait->thread[0] ? wait->thread : "a thread";
    if (!wait->held_by || !wait->held_by[0])
        return g_strdup_printf("%s waits for %s", thread, wait->waits_for);
    if (text_equals(wait->held_by, thread))
        return g_strdup_printf("%s waits for %s, which it holds itself", thread, wait->waits_for);
    return g_strdup_printf("%s waits for %s, held by %s", thread, wait->waits_for, wait->held_by);
}

/* A stored value need not be a string. */
static char *attribute_in_words(const struct changed_attribute *attribute)
{
    g_autofree char *actual =
        attribute->actual ? g_strdup(attribute->actual) : object_unread(attribute, "actual");
    g_autofree char *expected =
        attribute->expected ? g_strdup(attribute->expected) : object_unread(attribute, "expected");
    const char *owner = attribute->operator_name, *type = attribute->type;
    return g_strdup_printf("%s%s%s%s%s%s is %s, should be %s", owner, owner[0] ? "." : "", attribute->name,
                           type[0] ? " (" : "", type, type[0] ? ")" : "", actual ? actual : "absent",
                           expected ? expected : "absent");
}

void wording_evidence(struct rows *rows, const struct finding *finding, size_t most)
{
    size_t waits = finding->cycle.count,
           all = waits + (finding->mismatch ? finding->mismatch->attributes.count : 0);
    for (size_t i = 0; i < MIN(waits, most); i++)
        rows_take(rows, i ? "" : "cycle", wait_in_words(finding->cycle.items[i]));
    for (size_t i = 0; finding->mismatch && waits + i < MIN(all, most); i++)
        rows_take(rows, i ? "" : "attributes", attribute_in_words(finding->mismatch->attributes.items[i]));
    if (all > most)
        rows_take(rows, "", g_strdup_printf("and %zu more in the report", all - most));
}

char *wording_command(const char *verb, const char *folder, const struct finding *finding)
{
    if (!folder || !finding->folder || (finding->inspected && g_str_has_prefix(verb, "replay")))
        return NULL;
    /* Someone who typed build/gilroy has no gilroy on their PATH. */
    const char *typed = program_invocation_name;
    g_autofree char *program =
        text_shell_quote(typed[0] != '/' && g_str_has_suffix(typed, "/gilroy") ? typed : "gilroy");
    g_autofree char *path = g_strconcat(folder[0] == '-' ? "./" : "", folder,
                                        g_str_has_suffix(folder, "/") ? "" : "/", finding->folder, NULL);
    g_autofree char *word = text_shell_quote(path);
    return g_strdup_printf("%s %s %s", program, verb, word);
}
