#include "inspect/layout.h"

#include <string.h>

#define FRAMES_ARE_OBJECTS                                                                                   \
    .object_size = 16, .runtime_interpreters = 32, .interpreter_states = 8, .gil_locked = 16,                \
    .state_next = 8, .state_handle = 176, .state_sentinel = 208, .state_frame = 24, .frame_previous = 24,    \
    .frame_code = 32, .frame_values = 64, .code_file = 104, .code_name = 112, .code_flags = 36,              \
    .code_first_line = 40, .code_lines = 120, .code_instructions = 48, .with_opcode = 143, .ascii_size = 48, \
    .compact_size = 72, .string_kind_bit = 2
#define FRAMES_HANG_FROM_C                                                                                   \
    .object_size = 16, .runtime_interpreters = 40, .gil_locked = 16, .state_next = 8, .state_frame = 56,     \
    .has_c_frames = true, .frame_instruction = 56, .frame_values = 72, .first_hidden_owner = 3,              \
    .code_file = 112, .code_name = 120, .code_flags = 48, .code_lines = 136, .code_handlers = 40,            \
    .line_format = LINES_WITH_COLUMNS, .with_opcode = 53, .string_kind_bit = 2

// clang-format off
static const struct layout fixed[] = {
    {8, FRAMES_ARE_OBJECTS, .runtime_gil = 1152, .frame_instruction = 104, .frame_block_count = 112,
     .frame_blocks = 120, .instruction_unit = 1, .line_format = LINES_BY_STEPS},
    {9, FRAMES_ARE_OBJECTS, .runtime_gil = 352, .frame_instruction = 104, .frame_block_count = 112,
     .frame_blocks = 120, .instruction_unit = 1, .line_format = LINES_BY_STEPS},
    {10, FRAMES_ARE_OBJECTS, .runtime_gil = 352, .frame_instruction = 96, .frame_block_count = 104,
     .frame_blocks = 112, .instruction_unit = 2, .line_format = LINES_BY_RANGES},
    {11, FRAMES_HANG_FROM_C, .runtime_gil = 360, .interpreter_states = 16, .state_handle = 152,
     .state_sentinel = 192, .c_frame_frame = 8, .frame_previous = 48, .frame_code = 32, .frame_owner = 69,
     .code_first_line = 72, .code_local_count = 76, .code_instructions = 184, .ascii_size = 48,
     .compact_size = 72},
    {12, FRAMES_HANG_FROM_C, .interpreter_gil = 384, .interpreter_states = 72, .state_handle = 136,
     .state_sentinel = 176, .frame_previous = 8, .frame_owner = 70, .code_first_line = 68,
     .code_local_count = 72, .code_instructions = 192, .ascii_size = 40, .compact_size = 56},
};
// clang-format on

/* From 3.13 the interpreter lists its own offsets. These say in which word of that list each one is. */
static const struct described {
    int minor, with_opcode;
    uint8_t interpreters, next_interpreter, states, gil, own_gil, own_gil_locked;
    uint8_t next_state, frame, handle, status;
    uint8_t previous, code, instruction, values, owner, copy_number;
    uint8_t file, name, lines, first_line, argument_count, instructions, copies;
    uint8_t object_size, ascii_size;
} described[] = {
    {13, 2, 5, 8, 9, 14, 15, 17, 21, 23, 24, 27, 29, 30, 31, 32, 33, 0, 35, 36, 38, 39, 40, 43, 0, 44, 70},
    {14, 95, 5, 8, 9, 15, 16, 18, 24, 26, 27, 30, 32, 33, 34, 35, 36, 38, 40, 41, 43, 44, 45, 48, 49, 50, 80},
    {15, 94, 5, 8, 9, 15, 16, 18, 24, 26, 30, 33, 40, 41, 42, 43, 44, 46, 48, 49, 51, 52, 53, 56, 57, 58, 92},
};

enum { FREE_THREADED_WORD = 2, LARGEST_OBJECT_HEADER = 64 };

static bool take_debug_offsets(struct layout *layout, const struct described *at, const uint64_t *words)
{
    bool is_free_threaded = words[FREE_THREADED_WORD], has_copies = is_free_threaded && at->copies;
    *layout = (struct layout){
        .minor = at->minor,
        .is_free_threaded = is_free_threaded,
        .object_size = (uint32_t)words[at->object_size],
        .runtime_interpreters = (uint32_t)words[at->interpreters],
        .interpreter_next = (uint32_t)words[at->next_interpreter],
        .interpreter_states = (uint32_t)words[at->states],
        .interpreter_gil = (uint32_t)words[at->gil],
        .gil_locked = (uint32_t)(words[at->own_gil_locked] - words[at->own_gil]),
        .state_next = (uint32_t)words[at->next_state],
        .state_handle = (uint32_t)words[at->handle],
        .state_status = (uint32_t)words[at->status],
        .state_frame = (uint32_t)words[at->frame],
        .frame_previous = (uint32_t)words[at->previous],
        .frame_code = (uint32_t)words[at->code],
        .frame_instruction = (uint32_t)words[at->instruction],
        .frame_values = (uint32_t)words[at->values],
        .frame_owner = (uint32_t)words[at->owner],
        .frame_copy_number = has_copies ? (uint32_t)words[at->copy_number] : 0,
        .code_copies = has_copies ? (uint32_t)words[at->copies] : 0,
        .first_hidden_owner = 3,
        .code_file = (uint32_t)words[at->file],
        .code_name = (uint32_t)words[at->name],
        .code_first_line = (uint32_t)words[at->first_line],
        .code_lines = (uint32_t)words[at->lines],
        .code_instructions = (uint32_t)words[at->instructions],
        .line_format = LINES_WITH_COLUMNS,
        .with_opcode = at->with_opcode,
        .with_loads_first = at->minor >= 14,
        .ascii_size = (uint32_t)words[at->ascii_size],
        /* The rest are not listed, but lie next to some that are. */
        .compact_size = (uint32_t)words[at->ascii_size] + 16,
        .code_flags = (uint32_t)words[at->argument_count] - 4,
        .code_handlers = (uint32_t)words[at->argument_count] - 12,
        .code_local_count = (uint32_t)words[at->first_line] + 4,
        .string_kind_bit = is_free_threaded && at->minor >= 14 ? 8 : 2,
    };
    return memcmp(words, "xdebugpy", sizeof *words) == 0 && layout->object_size >= 16 &&
           layout->object_size <= LARGEST_OBJECT_HEADER && layout->ascii_size > layout->object_size &&
           layout->code_instructions > layout->code_lines;
}

bool layout_find(struct layout *layout, int minor, const uint64_t runtime[DEBUG_OFFSET_WORDS])
{
    for (size_t i = 0; i < sizeof described / sizeof *described; i++)
        if (described[i].minor == minor)
            return take_debug_offsets(layout, &described[i], runtime);
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++) {
        if (fixed[i].minor == minor) {
            *layout = fixed[i];
            return true;
        }
    }
    return false;
}
