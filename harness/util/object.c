#include "util/object.h"

/* Lies just before each object. */
struct header {
    const struct shape *shape;
    char *unknown;
};

static struct header *header_of(const void *object)
{
    return (struct header *)object - 1;
}

const struct shape *object_shape(const void *object)
{
    return header_of(object)->shape;
}

char **object_unknown(const void *object)
{
    return &header_of(object)->unknown;
}

static void *copy_text(const void *text)
{
    return text ? text_valid_utf8(text, strlen(text)) : NULL;
}

static void *copy_bytes(const void *text)
{
    return g_strdup(text);
}

/* An empty list that has items is still stored where it is optional, so that too is copied. */
static void copy_items(struct objects *list, void *(*copy)(const void *))
{
    void **items = list->items;
    list->items = items ? g_new0(void *, list->count + 1) : NULL;
    for (size_t i = 0; items && i < list->count; i++)
        list->items[i] = copy(items[i]);
}

static void take_copy(const struct member *member, void *place)
{
    void *(*copy)(const void *) = member->presence == ANY_BYTES ? copy_bytes : copy_text;
    if (member->type == MEMBER_TEXT) {
        char **text = place;
        *text = copy(!*text && member->presence == ALWAYS ? "" : *text);
    } else if (member->type == MEMBER_NUMBERS) {
        struct numbers *list = place, original = *list;
        *list = (struct numbers){0};
        list_foreach (number, original)
            list_add(list, number);
    } else if (member->type == MEMBER_OBJECT) {
        *(void **)place = object_copy(*(void **)place);
    } else if (member->type == MEMBER_TEXTS || member->shape) {
        copy_items(place, member->shape ? object_copy : copy);
    }
}

void *object_new(const struct shape *shape, const void *values)
{
    struct header *header = g_malloc0(sizeof *header + shape->size);
    char *object = (char *)(header + 1);
    header->shape = shape;
    if (values)
        memcpy(object, values, shape->size);
    for (size_t i = 0; i < shape->count; i++)
        take_copy(&shape->members[i], object + shape->members[i].offset);
    return object;
}

void *object_copy(const void *object)
{
    if (!object)
        return NULL;
    void *copy = object_new(object_shape(object), object);
    *object_unknown(copy) = g_strdup(*object_unknown(object));
    return copy;
}

void object_list_free(struct objects *list)
{
    list_foreach (object, *list)
        object_free(object);
    g_free(list->items);
    *list = (struct objects){0};
}

void *object_list_find(void *const *items, const char *name)
{
    g_autofree char *valid = copy_text(name);
    void *found = NULL;
    for (; items && *items; items++)
        found = text_equals(*(char **)*items, valid) ? *items : found;
    return found;
}

void object_free(void *object)
{
    if (!object)
        return;
    const struct shape *shape = object_shape(object);
    for (const struct member *member = shape->members; member < shape->members + shape->count; member++) {
        void *place = (char *)object + member->offset;
        if (member->type == MEMBER_TEXT || member->type == MEMBER_NUMBERS)
            g_free(*(void **)place);
        else if (member->type == MEMBER_TEXTS)
            strings_free(place);
        else if (member->type == MEMBER_OBJECT)
            object_free(*(void **)place);
        else if (member->shape)
            object_list_free(place);
    }
    g_free(*object_unknown(object));
    g_free(header_of(object));
}

void text_set(const char **place, const char *text)
{
    char *copy = copy_text(text);
    g_free((char *)*place);
    *place = copy;
}

void text_setf(const char **place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    text_set(place, text);
}

void object_replace(void **place, const void *object)
{
    void *copy = object_copy(object);
    object_free(*place);
    *place = copy;
}

void object_release(void *place)
{
    object_free(*(void **)place);
}
