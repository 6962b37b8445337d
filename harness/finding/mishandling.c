#include "finding/mishandling.h"

static bool is_same_function(const struct frame *one, const struct frame *other)
{
    return text_equals(one->module, other->module) &&
           (one->function ? text_equals(one->function, other->function)
                          : one->offset == other->offset || (one->start && one->start == other->start));
}

/* Where not even a function's extent is known. */
static bool is_same_module(const struct frame *one, const struct frame *other)
{
    return !one->function && !other->function && !one->start && text_equals(one->module, other->module);
}

/* Both stacks are followed outwards within their calls from Python, since the failure was passed up the one,
 * and the harm down the other. Gives the symptom's frame, whose line is the wrong one. */
static const struct frame *find_meeting(const struct trace *allocation, const struct trace *harm)
{
    /* At different lines, all that the two have in common there is a wrapper that every call goes through. */
    int (*next)(const struct trace *, int) =
        python_frames_are_same(&allocation->python_frames, &harm->python_frames) ? trace_next_through_api
                                                                                 : trace_next_library_frame;
    for (int up = trace_direct_culprit(allocation); up >= 0; up = next(allocation, up)) {
        for (int at = trace_direct_culprit(harm); at >= 0; at = trace_next_library_frame(harm, at)) {
            const struct frame *told = trace_frame(allocation, up), *harmed = trace_frame(harm, at);
            if (trace_is_foreign_call(harm, at))
                break;
            /* Both were called from one parallel region, whose runtime is told of nothing. */
            if (g_str_has_prefix(frame_function(told), "GOMP_"))
                break;
            /* Every call from Python goes through these, so the two stacks may be of different calls. */
            if (text_has_any(frame_function(told),
                             WORDS("__Pyx_CyFunction", "cpp_function::dispatcher", "nb_func_vectorcall")))
                break;
            if (is_same_function(told, harmed) || is_same_module(told, harmed))
                return harmed;
        }
    }
    return NULL;
}

const struct frame *mishandling_find(const struct trace *allocation, const struct finding *symptom,
                                     enum harm harm)
{
    const struct trace harmed = {.frames = symptom->stack, .python_frames = symptom->python_stack};
    const struct frame *thrower = trace_frame(allocation, trace_direct_culprit(allocation));
    /* Nothing is unwound for an exception that no one will catch. */
    bool is_uncaught =
        harm == HARM_CRASH && symptom->output && strstr(symptom->output, "terminate called") && thrower &&
        symptom->culprit &&
        (is_same_function(thrower, symptom->culprit) || strstr(symptom->output, "std::bad_alloc"));
    /* That is the last that could have caught an exception, or set one. */
    if (is_uncaught || harm == HARM_SYSTEM_ERROR)
        return trace_frame(allocation, trace_called_in_entry(allocation));
    return harm == HARM_CRASH || harm == HARM_GIL_VIOLATION ? find_meeting(allocation, &harmed) : NULL;
}
