#include "finding/unchecked.h"

#include "protocol/limits.h"

static const struct member unchecked_members[] = {
    MEMBER(unchecked, what, ALWAYS), MEMBER(unchecked, why, ALWAYS), MEMBER(unchecked, output, UNSTORED)};
DEFINE_SHAPE(unchecked);

static void add_once(struct unchecked_list *list, const struct unchecked *entry)
{
    list_foreach (earlier, *list)
        if (text_equals(earlier->what, entry->what) && text_equals(earlier->why, entry->why))
            return;
    list_add(list, object_copy(entry));
}

static void add_within_limit(struct unchecked_list *list, struct unchecked given)
{
    AUTO_OBJECT struct unchecked *entry = object_new(&unchecked_shape, &given);
    size_t others = 0;
    list_foreach (earlier, *list)
        others += text_equals(earlier->what, entry->what) && !text_equals(earlier->why, entry->why);
    if (others >= MAX_UNCHECKED_ALIKE) {
        text_setf(&entry->why, "There are more than %d of these, and the rest are not listed.",
                  MAX_UNCHECKED_ALIKE);
        text_set(&entry->output, NULL);
    }
    add_once(list, entry);
}

void unchecked_add(struct unchecked_list *list, const char *what, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *why = g_strdup_vprintf(format, args);
    va_end(args);
    add_within_limit(list, (struct unchecked){.what = what, .why = why});
}

void unchecked_add_output(struct unchecked_list *list, const char *output, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *why = g_strdup_vprintf(format, args);
    va_end(args);
    add_within_limit(list, (struct unchecked){"outputs", why, output});
}

void unchecked_add_all(struct unchecked_list *list, const struct unchecked_list *more)
{
    if (!more->items)
        return;
    if (!list->items)
        list->items = g_new0(struct unchecked *, 1);
    list_foreach (entry, *more)
        add_once(list, entry);
}
