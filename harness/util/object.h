/* object.h: structs whose members are listed once, in a shape. Copying, freeing and JSON follow from that
 * list. An object owns all that its listed members point to, and only NEW, object_copy and the readers make
 * one. */
#ifndef GILROY_UTIL_OBJECT_H
#define GILROY_UTIL_OBJECT_H

#include "util/text.h"

enum member_type {
    MEMBER_FLAG,    /* bool */
    MEMBER_INTEGER, /* int64_t */
    MEMBER_REAL,    /* double */
    MEMBER_TEXT,    /* const char * */
    MEMBER_TEXTS,   /* struct strings */
    MEMBER_NUMBERS, /* struct numbers */
    MEMBER_CHOICE,  /* an enum, stored as its word */
    MEMBER_ROW,     /* points to a table's row, which starts with the name that is stored */
    MEMBER_OBJECT,  /* may be NULL */
    MEMBER_OBJECTS, /* a LIST_TYPE of them */
    MEMBER_MAP,     /* the same, stored as {first member: second member} */
};

enum presence {
    ALWAYS,          /* and a text is never NULL, but "" */
    NULLABLE,        /* a NULL text is stored as null */
    OPTIONAL,        /* left out while it is zeroed */
    UNLESS_NEGATIVE, /* a number for which 0 means something; -1 where it is left out */
    ASSUMED,         /* a flag that is true where it is left out */
    UNSTORED,
    ANY_BYTES, /* in an object that is never stored: texts, such as paths, that are not made valid UTF-8 */
};

struct member {
    const char *name;
    size_t offset;
    enum member_type type;
    const struct shape *shape;
    const char *const *words; /* ends with NULL */
    const void *(*row_named)(const char *name);
    enum presence presence;
    const char *key; /* where that can't be the member's name */
};

struct shape {
    size_t size, count;
    const struct member *members;
};

/* Each of these is one row of `static const struct member TYPE_members[]`, and ends with the presence. */
#define MEMBER_AT(owner, member, kind, ...)                                                                  \
    {                                                                                                        \
#member, offsetof(struct owner, member), kind, __VA_ARGS__                                           \
    }
// clang-format off
#define MEMBER(owner, member, ...)                                                                    \
    MEMBER_AT(owner, member, _Generic(((struct owner *)0)->member,                                     \
        bool: MEMBER_FLAG, int64_t: MEMBER_INTEGER, double: MEMBER_REAL, const char *: MEMBER_TEXT,   \
        char *: MEMBER_TEXT, struct strings: MEMBER_TEXTS, struct numbers: MEMBER_NUMBERS),           \
        .presence = __VA_ARGS__)
// clang-format on
#define CHOICE(owner, member, names, when)                                                                   \
    MEMBER_AT(owner, member, MEMBER_CHOICE, .words = (names), .presence = (when))
#define ROW_OF(owner, member, finder) MEMBER_AT(owner, member, MEMBER_ROW, .row_named = (finder))
#define OBJECT(owner, member, type, when)                                                                    \
    MEMBER_AT(owner, member, MEMBER_OBJECT, &type##_shape, .presence = (when))
#define OBJECTS(owner, member, type, when)                                                                   \
    MEMBER_AT(owner, member, MEMBER_OBJECTS, &type##_shape, .presence = (when))
#define MAP(owner, member, type, when) MEMBER_AT(owner, member, MEMBER_MAP, &type##_shape, .presence = (when))
#define DEFINE_SHAPE(type)                                                                                   \
    const struct shape type##_shape = {sizeof(struct type), COUNT_OF(type##_members), type##_members}

/* NEW(frame, .module = name) copies all that it is given, and makes texts valid UTF-8. */
#define NEW(type, ...) ((struct type *)object_new(&type##_shape, &(struct type){__VA_ARGS__}))
void *object_new(const struct shape *shape, const void *values) __attribute__((returns_nonnull));
/* These take NULL. */
void *object_copy(const void *object);
void object_free(void *object);

/* These replace an object's text. `text` may be NULL. */
void text_set(const char **place, const char *text);
void text_setf(const char **place, const char *format, ...) PRINTF_LIKE(2);
/* Frees what `place` points to, and puts a copy of `object` there. */
#define object_set(place, object) object_replace((void **)(place), 1 ? (object) : *(place))
void object_replace(void **place, const void *object);
/* Frees a list of objects and leaves it zeroed. */
#define objects_free(list) object_list_free((struct objects *)(list))
LIST_TYPE(objects, void *);
void object_list_free(struct objects *list);
/* In a list of objects that start with their name, the last that was given this one, or NULL. */
#define objects_find(list, name) ((__typeof__(*(list).items))object_list_find((void **)(list).items, name))
void *object_list_find(void *const *items, const char *name);

/* Frees a local object when it goes out of scope; g_steal_pointer hands it on. */
#define AUTO_OBJECT __attribute__((cleanup(object_release)))
void object_release(void *place);

const struct shape *object_shape(const void *object);
/* Where an object keeps the members that a newer gilroy stored: the text of a JSON object, or NULL. */
char **object_unknown(const void *object);

#endif
