/* list.h: growing lists of pointers or numbers. Unlike GLib's arrays they know their items' type, and a
 * zeroed one is empty, so a struct that holds some needs no constructor. A zero follows the last item. */
#ifndef GILROY_UTIL_LIST_H
#define GILROY_UTIL_LIST_H

#include <glib.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): these take types, and names to declare. */
#define LIST_TYPE(name, item)                                                                                \
    struct name {                                                                                            \
        item *items;                                                                                         \
        size_t count;                                                                                        \
    }

/* `break` works. The body may add to the list, but not remove from it. */
#define list_foreach(each, list)                                                                             \
    for (size_t each##_at = 0, each##_go = 1; each##_go && each##_at < (list).count; each##_at++)            \
        for (__typeof__(*(list).items) each = (each##_go = 0, (list).items[each##_at]); !each##_go;          \
             each##_go = 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Gives the item back. */
#define list_add(list, item)                                                                                 \
    __extension__({                                                                                          \
        __typeof__(*(list)->items) list_item = (item);                                                       \
        (list)->items = g_realloc_n((list)->items, (list)->count + 2, sizeof list_item);                     \
        (list)->items[(list)->count + 1] = 0;                                                                \
        (list)->items[(list)->count++] = list_item;                                                          \
    })

/* Does not free the item. */
#define list_remove(list, at)                                                                                \
    memmove((list)->items + (at), (list)->items + (at) + 1, ((list)->count-- - (at)) * sizeof *(list)->items)

LIST_TYPE(numbers, int64_t);

static inline void numbers_free(struct numbers *list)
{
    g_free(list->items);
    *list = (struct numbers){0};
}

#endif
