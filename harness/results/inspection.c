#include "results/inspection.h"

static const struct member inspected_thread_members[] = {
    MEMBER(inspected_thread, tid, ALWAYS),
    MEMBER(inspected_thread, name, OPTIONAL),
    MEMBER(inspected_thread, doing, ALWAYS),
    MEMBER(inspected_thread, holds_gil, ALWAYS),
    OBJECTS(inspected_thread, stack, frame, ALWAYS),
    OBJECTS(inspected_thread, python_stack, python_frame, ALWAYS),
};
DEFINE_SHAPE(inspected_thread);

static const struct member inspection_members[] = {
    MEMBER(inspection, pid, ALWAYS),
    MEMBER(inspection, core, NULLABLE),
    MEMBER(inspection, command, ALWAYS),
    MEMBER(inspection, gil, ALWAYS),
    OBJECTS(inspection, threads, inspected_thread, ALWAYS),
};
DEFINE_SHAPE(inspection);
