/* layout_check.c: loaded into a Python, it holds inspect's layout against that Python's own headers. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <opcode.h>

#include <internal/pycore_pystate.h>
#if PY_MINOR_VERSION >= 9
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#endif
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "inspect/layout.h"

#define SAME(ours, theirs) ((size_t)(ours) == (size_t)(theirs) ? (void)0 : (void)puts(#ours))
#define AT(member, type, field) SAME(layout->member, offsetof(type, field))

static void check_objects(const struct layout *layout)
{
    SAME(layout->object_size, sizeof(PyObject));
    SAME(OBJECT_TYPE(layout), offsetof(PyObject, ob_type));
    SAME(OBJECT_LENGTH(layout), offsetof(PyVarObject, ob_size));
    SAME(OBJECT_LENGTH(layout), offsetof(PyASCIIObject, length));
    SAME(TYPE_NAME(layout), offsetof(PyTypeObject, tp_name));
    SAME(BYTES_DATA(layout), offsetof(PyBytesObject, ob_sval));
    SAME(STRING_STATE(layout), offsetof(PyASCIIObject, state));
    SAME(WEAK_REFERENT(layout), offsetof(PyWeakReference, wr_object));
    SAME(BUILTIN_METHOD(layout), offsetof(PyCFunctionObject, m_ml));
    SAME(BUILTIN_SELF(layout), offsetof(PyCFunctionObject, m_self));
    SAME(DESCRIPTOR_METHOD(layout), offsetof(PyMethodDescrObject, d_method));
    SAME(layout->ascii_size, sizeof(PyASCIIObject));
    SAME(layout->compact_size, sizeof(PyCompactUnicodeObject));
    static const PyASCIIObject string = {.state = {.kind = 1, .compact = 1, .ascii = 1}};
    uint32_t bits;
    memcpy(&bits, &string.state, sizeof bits);
    SAME((1U | 8U | 16U) << layout->string_kind_bit, bits);
}

static void check_runtime(const struct layout *layout)
{
    AT(runtime_interpreters, _PyRuntimeState, interpreters.head);
    AT(interpreter_next, PyInterpreterState, next);
    AT(gil_locked, struct _gil_runtime_state, locked);
    SAME(GIL_HOLDER(layout), offsetof(struct _gil_runtime_state, last_holder));
    SAME(GIL_CONDITION(layout), offsetof(struct _gil_runtime_state, cond));
    SAME(GIL_CONDITION(layout) + sizeof(pthread_cond_t), offsetof(struct _gil_runtime_state, mutex));
    AT(state_next, PyThreadState, next);
    AT(state_handle, PyThreadState, thread_id);
#if PY_MINOR_VERSION < 12
    AT(runtime_gil, _PyRuntimeState, ceval.gil);
#else
    AT(interpreter_gil, PyInterpreterState, ceval.gil);
#endif
#if PY_MINOR_VERSION < 13
    AT(state_sentinel, PyThreadState, on_delete_data);
#else
    static const PyThreadState attached = {._status.active = 1};
    uint32_t bits;
    memcpy(&bits, (const char *)&attached + layout->state_status, sizeof bits);
    SAME(STATE_IS_ATTACHED, bits);
#endif
#ifdef Py_GIL_DISABLED
    SAME(layout->is_free_threaded, offsetof(struct _gil_runtime_state, enabled) == 0);
#endif
}

static void check_frames(const struct layout *layout)
{
    AT(code_file, PyCodeObject, co_filename);
    AT(code_name, PyCodeObject, co_name);
    AT(code_flags, PyCodeObject, co_flags);
    AT(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION < 10
    AT(code_lines, PyCodeObject, co_lnotab);
#else
    AT(code_lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION < 11
    AT(interpreter_states, PyInterpreterState, tstate_head);
    AT(state_frame, PyThreadState, frame);
    AT(frame_previous, PyFrameObject, f_back);
    AT(frame_code, PyFrameObject, f_code);
    AT(frame_instruction, PyFrameObject, f_lasti);
    AT(frame_values, PyFrameObject, f_valuestack);
    AT(frame_block_count, PyFrameObject, f_iblock);
    AT(frame_blocks, PyFrameObject, f_blockstack);
    SAME(BLOCK_SIZE, sizeof(PyTryBlock));
    SAME(BLOCK_LEVEL, offsetof(PyTryBlock, b_level));
    AT(code_instructions, PyCodeObject, co_code);
    SAME(layout->with_opcode, SETUP_WITH);
#else
    AT(interpreter_states, PyInterpreterState, threads.head);
    AT(frame_previous, _PyInterpreterFrame, previous);
    AT(frame_values, _PyInterpreterFrame, localsplus);
    AT(frame_owner, _PyInterpreterFrame, owner);
    SAME(layout->first_hidden_owner, FRAME_OWNED_BY_FRAME_OBJECT + 1);
    AT(code_handlers, PyCodeObject, co_exceptiontable);
    AT(code_local_count, PyCodeObject, co_nlocalsplus);
    AT(code_instructions, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    AT(state_frame, PyThreadState, cframe);
    AT(c_frame_frame, _PyCFrame, current_frame);
    AT(frame_code, _PyInterpreterFrame, f_code);
    AT(frame_instruction, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
    AT(state_frame, PyThreadState, current_frame);
    AT(frame_code, _PyInterpreterFrame, f_executable);
    AT(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 14
    SAME(layout->with_opcode, LOAD_SPECIAL);
#elif PY_MINOR_VERSION >= 11
    SAME(layout->with_opcode, BEFORE_WITH);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    AT(frame_copy_number, _PyInterpreterFrame, tlbc_index);
    AT(code_copies, PyCodeObject, co_tlbc);
#endif
}

/* Prints each member that is wrong, and then a last line. */
void check_layout(void)
{
    struct layout layout;
    if (!layout_find(&layout, PY_MINOR_VERSION, (const uint64_t *)&_PyRuntime))
        return;
    check_objects(&layout);
    check_runtime(&layout);
    check_frames(&layout);
    puts("checked");
}
