#include "detect/draft.h"

#include "finding/identity.h"

struct finding *draft_new(enum kind kind, const struct trace *trace, int culprit)
{
    struct finding *finding = NEW(
        finding, .kind = &finding_kinds[kind], .minor = finding_kinds[kind].minor,
        .culprit = trace_frame(trace, culprit), .caller = trace_frame(trace, trace_caller(trace, culprit)),
        .python = trace->python, .stack = trace->frames, .python_stack = trace->python_frames,
        .test = trace->test, .first_trial = -1, .first_after = -1);
    identify_by_place(finding, trace, culprit);
    return finding;
}

struct finding *draft_placeless(enum kind kind, const char *subject, const char *cause)
{
    struct finding *finding = draft_new(kind, &(struct trace){0}, -1);
    identify_by_cause(finding, subject, cause);
    return finding;
}

void draft_detail(struct finding *finding, const char *label, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    list_foreach (detail, finding->details)
        if (text_equals(detail->label, label) && text_equals(detail->text, text))
            return;
    list_add(&finding->details, NEW(detail, label, text));
}

void draft_detail_at(struct finding *finding, const char *label, const char *name,
                     const struct python_frame *line)
{
    g_autofree char *place = line ? python_frame_label(line) : NULL;
    if (place)
        draft_detail(finding, label, "%s, at %s", name, place);
}

void draft_name_library_line(struct finding *finding, const struct trace *trace)
{
    const struct python_frame *inner = innermost(trace->python_frames);
    if (inner != trace->python && python_frame_is_installed(inner))
        draft_detail_at(finding, "through", inner->function, inner);
}

void draft_add_stack(struct finding *finding, const struct trace *trace, const char *title)
{
    list_add(&finding->stacks, NEW(titled_stack, title, trace->frames, trace->python_frames));
}

void draft_forget_provocation(struct finding *finding)
{
    text_set(&finding->provocation, NULL);
    for (size_t at = finding->details.count; at-- > 0;) {
        if (text_equals(finding->details.items[at]->label, PROVOKED_LABEL)) {
            object_free(finding->details.items[at]);
            list_remove(&finding->details, at);
        }
    }
}
