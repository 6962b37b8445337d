/* layout.h: where each version of CPython keeps what an inspection reads, on a 64-bit machine. Pure.
 * test_inspect_layout.py holds it against each interpreter's own headers. */
#ifndef GILROY_INSPECT_LAYOUT_H
#define GILROY_INSPECT_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum line_format { LINES_BY_STEPS, LINES_BY_RANGES, LINES_WITH_COLUMNS };

/* In bytes. A member that the version lacks is 0, unless it says otherwise. */
struct layout {
    int minor;
    bool is_free_threaded;
    uint32_t object_size; /* of the header, which ends with the type */

    uint32_t runtime_interpreters, runtime_gil;
    uint32_t interpreter_next, interpreter_states, interpreter_gil; /* the last is a pointer */
    uint32_t gil_locked;
    uint32_t state_next, state_handle, state_sentinel, state_status;
    uint32_t state_frame, c_frame_frame;
    bool has_c_frames; /* the state points to one, and that to the frame */

    uint32_t frame_previous, frame_code, frame_instruction, frame_values, frame_owner;
    uint32_t frame_block_count,
        frame_blocks;                        /* with these, frames are objects and count their instructions */
    uint32_t frame_copy_number, code_copies; /* each thread may have its own copy of the instructions */
    uint32_t instruction_unit;               /* of that count */
    int first_hidden_owner;                  /* of a frame that is only the interpreter's bookkeeping */

    uint32_t code_file, code_name, code_flags, code_first_line, code_lines, code_handlers, code_local_count;
    uint32_t code_instructions; /* or where frames are objects, a pointer to the bytes that hold them */
    enum line_format line_format;
    int with_opcode; /* that calls __enter__, or comes just before the call */
    bool with_loads_first;

    uint32_t ascii_size, compact_size; /* of the header of such a string */
    int string_kind_bit;
};

/* Where every version has them, given the size of an object's header. */
#define OBJECT_TYPE(layout) ((layout)->object_size - 8)
#define OBJECT_LENGTH(layout) ((layout)->object_size)
#define TYPE_NAME(layout) ((layout)->object_size + 8)
#define BYTES_DATA(layout) ((layout)->object_size + 16)
#define STRING_STATE(layout) ((layout)->object_size + 16)
#define WEAK_REFERENT(layout) ((layout)->object_size)
#define BUILTIN_METHOD(layout) ((layout)->object_size)
#define BUILTIN_SELF(layout) ((layout)->object_size + 8)
#define DESCRIPTOR_METHOD(layout) ((layout)->object_size + 24)
#define GIL_HOLDER(layout) ((layout)->gil_locked - 8)
#define GIL_CONDITION(layout) ((layout)->gil_locked + 16)
enum { BLOCK_SIZE = 12, BLOCK_LEVEL = 8, STATE_IS_ATTACHED = 1 << 4 };

/* Enough of the start of _PyRuntime for any version's debug offsets. */
enum { DEBUG_OFFSET_WORDS = 128 };

/* False for a version that is not known, or whose debug offsets make no sense. */
bool layout_find(struct layout *layout, int minor, const uint64_t runtime[DEBUG_OFFSET_WORDS]);

#endif
