#include "evidence/stacks.h"

#include "evidence/symbols.h"

/* faulthandler writes what is not ASCII as \xe9, \u20ac or \U0001f600. */
static char *unescape(const char *start, const char *end)
{
    GString *text = g_string_new("");
    while (start < end) {
        int digits = start[1] == 'x' ? 2 : start[1] == 'u' ? 4 : start[1] == 'U' ? 8 : 0;
        if (*start != '\\' || !digits || end - start < 2 + digits ||
            (int)strspn(start + 2, "0123456789abcdef") < digits) {
            g_string_append_c(text, *start++);
            continue;
        }
        g_autofree char *hex = g_strndup(start + 2, (size_t)digits);
        g_string_append_unichar(text, (gunichar)strtoul(hex, NULL, 16));
        start += 2 + digits;
    }
    return g_string_free(text, false);
}

/*   File "x.py", line 3 in step */
static struct python_frame *parse_python_frame(const char *line)
{
    static const char opening[] = "  File \"", middle[] = "\", line ";
    const char *file_end = g_str_has_prefix(line, opening) ? strstr(line + strlen(opening), middle) : NULL;
    const char *name = file_end ? strstr(file_end, " in ") : NULL;
    if (!name)
        return NULL;
    g_autofree char *file = unescape(line + strlen(opening), file_end),
                    *function = unescape(name + 4, name + strlen(name));
    return NEW(python_frame, file, strtol(file_end + strlen(middle), NULL, 10), function);
}

static struct python_frame *innermost_of_user(const struct python_frames *frames)
{
    list_foreach (frame, *frames)
        if (frame->file[0] != '<' && !text_has_any(frame->file, WORDS("/lib/python3", "-packages/")))
            return frame;
    return NULL;
}

/* Where a test's body is the step, this frame called it or waits for it, and those beyond are pytest's. */
static bool calls_test(const struct python_frame *frame)
{
    return g_str_has_suffix(frame->file, "/gilroy/body.py") ||
           (g_str_has_suffix(frame->file, "/gilroy/steps.py") && text_equals(frame->function, "hand_over"));
}

/* Returns whether there was any. */
static bool drop_pytests_frames(struct python_frames *frames)
{
    size_t kept = 0;
    while (kept < frames->count && !calls_test(frames->items[kept]))
        kept++;
    bool any = kept < frames->count;
    while (frames->count > kept) {
        object_free(frames->items[frames->count - 1]);
        frames->items[--frames->count] = NULL;
    }
    return any;
}

struct trace trace_of_python(const char *text)
{
    struct trace trace = {0};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line += *line != NULL) {
        struct python_frames frames = {0};
        for (struct python_frame *frame; *line && (frame = parse_python_frame(*line)); line++)
            list_add(&frames, frame);
        /* Of several threads' stacks, the first in the user's code is the one that was waiting for this
         * thread. */
        bool better = !trace.python_frames.count ||
                      (!innermost_of_user(&trace.python_frames) && innermost_of_user(&frames));
        objects_free(better ? &trace.python_frames : &frames);
        if (better)
            trace.python_frames = frames;
    }
    bool is_test = drop_pytests_frames(&trace.python_frames);
    trace.python = innermost_of_user(&trace.python_frames);
    /* A library's own tests are installed with it. */
    if (!trace.python && is_test && trace.python_frames.count)
        trace.python = trace.python_frames.items[trace.python_frames.count - 1];
    if (!trace.python)
        trace.python = innermost(trace.python_frames);
    const char *test = strstr(text, TEST_LINE), *phase = test ? strrchr(test, '(') : NULL;
    if (test) {
        test += strlen(TEST_LINE);
        trace.test = g_strndup(test, phase > test ? (size_t)(phase - test) - 1 : strlen(test));
    }
    return trace;
}

struct trace trace_of_event(const struct event *event)
{
    struct trace trace = trace_of_python(event ? event->python_stack : "");
    for (uint32_t i = 0; event && i < event->record.frame_count; i++)
        if (event->frames[i].kind != MODULE_PROBE)
            list_add(&trace.frames, symbols_describe(&event->frames[i]));
    return trace;
}
