#include "inspect/python_stack.h"

#include "inspect/code_tables.h"

enum { CODE_CAN_BE_SUSPENDED = 0x20 | 0x80 | 0x200, WORD = sizeof(uint64_t) };

/* The compiler nests some twenty blocks at most, and each keeps no more than six values. */
enum { DEEPEST_WITH = 128 };

/* One frame, by its addresses. */
struct call {
    uint64_t frame, code, instruction;
    int64_t offset; /* of that instruction */
};

void python_stack_free(struct python_stack *stack)
{
    objects_free(&stack->frames);
    numbers_free(&stack->entered);
}

static struct call locate(const struct python *python, uint64_t frame)
{
    const struct layout *layout = &python->layout;
    struct target *target = python->target;
    struct call call = {frame, .code = python_pointer(python, frame + layout->frame_code)};
    uint64_t first = call.code + layout->code_instructions;
    if (layout->frame_blocks) {
        call.offset =
            (int64_t)target_int(target, frame + layout->frame_instruction) * layout->instruction_unit;
        call.instruction = target_word(target, first) + BYTES_DATA(layout) + (uint64_t)call.offset;
        return call;
    }
    /* The array of copies begins with their count. */
    uint32_t copy = layout->code_copies ? (uint32_t)target_int(target, frame + layout->frame_copy_number) : 0;
    if (copy)
        first = target_word(target, target_word(target, call.code + layout->code_copies) +
                                        WORD * (1 + (uint64_t)copy));
    call.instruction = target_word(target, frame + layout->frame_instruction);
    call.offset = (int64_t)(call.instruction - first);
    return call;
}

static struct python_frame *describe(const struct python *python, const struct call *call)
{
    const struct layout *layout = &python->layout;
    size_t size;
    g_autofree uint8_t *lines =
        python_bytes(python, python_pointer(python, call->code + layout->code_lines), &size);
    g_autofree char *file = python_string(python, python_pointer(python, call->code + layout->code_file)),
                    *function = python_string(python, python_pointer(python, call->code + layout->code_name));
    int first_line = target_int(python->target, call->code + layout->code_first_line);
    return NEW(
        python_frame, file,
        code_tables_line((struct code_table){lines, size}, layout->line_format, first_line, call->offset),
        function);
}

/* A running frame does not store how many values it has, and those above the last are stale. So only the ones
 * that its innermost handler would keep are believed. */
static uint32_t count_kept_values(const struct python *python, const struct call *call, uint64_t *first)
{
    const struct layout *layout = &python->layout;
    struct target *target = python->target;
    if (layout->frame_blocks) {
        uint64_t blocks = (uint32_t)target_int(target, call->frame + layout->frame_block_count);
        uint64_t last = call->frame + layout->frame_blocks + (blocks - 1) * BLOCK_SIZE;
        *first = target_word(target, call->frame + layout->frame_values);
        return blocks ? (uint32_t)target_int(target, last + BLOCK_LEVEL) : 0;
    }
    size_t size;
    g_autofree uint8_t *handlers =
        python_bytes(python, python_pointer(python, call->code + layout->code_handlers), &size);
    *first = call->frame + layout->frame_values +
             WORD * (uint64_t)(uint32_t)target_int(target, call->code + layout->code_local_count);
    return code_tables_kept_values((struct code_table){handlers, size}, call->offset);
}

/* A `with` keeps the bound __exit__ among the frame's values, or from 3.14 the method and then the object. */
static void add_entered(struct numbers *entered, const struct python *python, const struct call *call)
{
    const struct layout *layout = &python->layout;
    if (target_int(python->target, call->code + layout->code_flags) & CODE_CAN_BE_SUSPENDED)
        return;
    uint64_t first;
    uint32_t count = count_kept_values(python, call, &first);
    for (uint64_t i = 0; i < MIN(count, DEEPEST_WITH); i++) {
        uint64_t value = python_pointer(python, first + i * WORD);
        bool is_bound = python_is_a(python, value, "builtin_function_or_method");
        if (!is_bound && !(layout->with_loads_first && python_is_a(python, value, "method_descriptor")))
            continue;
        uint64_t method = target_word(
            python->target, value + (is_bound ? BUILTIN_METHOD(layout) : DESCRIPTOR_METHOD(layout)));
        if (target_has_text(python->target, target_word(python->target, method), "__exit__"))
            list_add(entered, (int64_t)python_pointer(python, is_bound ? value + BUILTIN_SELF(layout)
                                                                       : first + (i + 1) * WORD));
    }
}

static bool is_entering(const struct python *python, const struct call *call)
{
    uint8_t instruction[2];
    uint64_t at = call->instruction - (python->layout.with_loads_first ? sizeof instruction : 0);
    return target_read(python->target, at, instruction, sizeof instruction) &&
           instruction[0] == python->layout.with_opcode;
}

static bool is_hidden(const struct python *python, uint64_t frame)
{
    uint8_t owner;
    return python->layout.frame_owner &&
           target_read(python->target, frame + python->layout.frame_owner, &owner, 1) &&
           owner >= python->layout.first_hidden_owner;
}

void python_stack_read(struct python_stack *stack, const struct python *python, uint64_t state)
{
    const struct layout *layout = &python->layout;
    uint64_t frame = target_word(python->target, state + layout->state_frame);
    if (layout->has_c_frames)
        frame = target_word(python->target, frame + layout->c_frame_frame);
    /* Each call from C puts one hidden frame beneath its own. */
    for (int steps = 0; frame; frame = target_word(python->target, frame + layout->frame_previous), steps++) {
        if (is_hidden(python, frame) && steps <= 2 * MAX_WALKED_FRAMES)
            continue;
        struct call call = locate(python, frame);
        stack->is_cut |= stack->frames.count == MAX_WALKED_FRAMES;
        stack->is_damaged |= !python_is_a(python, call.code, "code");
        if (stack->is_cut || stack->is_damaged)
            return;
        if (!stack->frames.count)
            stack->is_entering = is_entering(python, &call);
        list_add(&stack->frames, describe(python, &call));
        add_entered(&stack->entered, python, &call);
    }
}
