/* frame.h: places in native and Python code, by name. The structs are objects (see util/object.h). */
#ifndef GILROY_FINDING_FRAME_H
#define GILROY_FINDING_FRAME_H

#include "protocol/provocations.h"
#include "protocol/state.h"
#include "util/object.h"

struct frame {
    const char *module, *function; /* the function is NULL where the library is stripped */
    int64_t offset;
    const char *file; /* or NULL */
    int64_t line;
    const char *name;        /* as the source has it, where `function` is mangled or NULL; or NULL */
    enum module_kind origin; /* from here on, nothing is stored */
    enum maker maker;
    const char *entry; /* the Fortran procedure whose entries share the code, or NULL */
    int64_t start;     /* the offset of a stripped function, or 0 */
};

struct python_frame {
    const char *file;
    int64_t line;
    const char *function;
};

/* Innermost first. */
LIST_TYPE(frames, struct frame *);
LIST_TYPE(python_frames, struct python_frame *);
extern const struct shape frame_shape, python_frame_shape;

/* These take NULL, and give "" for what is unknown. */
const char *frame_function(const struct frame *frame);
const char *frame_name(const struct frame *frame); /* for people: the name, or else the function */
const char *frame_module(const struct frame *frame);
const char *python_frame_function(const struct python_frame *frame);
const char *python_frame_file(const struct python_frame *frame);
bool python_frame_is_installed(const struct python_frame *frame);
/* False if either is NULL. */
bool python_frames_share_line(const struct python_frame *left, const struct python_frame *right);
bool frames_share_address(const struct frame *left, const struct frame *right);
bool python_frames_are_same(const struct python_frames *left, const struct python_frames *right);
/* The first of a list, or NULL. */
#define innermost(frames) ((frames).count ? (frames).items[0] : NULL)

/* The caller frees the rest. "name", "module+0x1234" where stripped, or for NULL "the interpreter". */
char *frame_label(const struct frame *frame);
/* The same by `function` alone, as ids and variables have it. */
char *frame_symbol(const struct frame *frame);
/* "work.py:7", of a frame that is not NULL. */
char *python_frame_label(const struct python_frame *frame);
/* "libfoo" for libfoo-1a2b3c4d.so.3 or libfoo.cpython-311-x86_64-linux-gnu.so. */
char *module_stem(const char *module);
/* Whether its name has a tag of Python's. */
bool module_is_extension(const char *module);
/* "ns::f" for "void ns::f<int>(char) const [clone .cold]". */
char *function_bare_name(const char *function);

#endif
