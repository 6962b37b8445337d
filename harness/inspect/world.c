#include "inspect/world.h"

static bool is_stopping(const struct still_thread *thread)
{
    const struct native_stack *stack = &thread->native;
    for (size_t at = native_stack_caller(stack); native_stack_kind(stack, at) == MODULE_INTERPRETER; at++) {
        AUTO_OBJECT struct frame *frame = native_frame_describe(&stack->frames[at]);
        if (text_equals(frame->function, "stop_the_world") || strstr(frame_function(frame), "_StopTheWorld"))
            return true;
    }
    return false;
}

static bool comes_to(const struct still *still, const struct still_thread *from,
                     const struct still_thread *to)
{
    for (size_t steps = 0; from && from != to && steps < still->threads.count; steps++)
        from = from->owner;
    return from == to;
}

void world_find_wait(struct still *still)
{
    /* Each interpreter is a world of its own. */
    if (!still->python->layout.is_free_threaded || still->interpreter_count != 1)
        return;
    list_foreach (thread, still->threads) {
        if (thread->wait != WAIT_NONE || !is_stopping(thread))
            continue;
        list_foreach (other, still->threads) {
            if (other != thread && other->is_attached && comes_to(still, other, thread)) {
                thread->wait = WAIT_WORLD;
                thread->owner = other;
            }
        }
    }
}
