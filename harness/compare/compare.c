#include "compare/compare.h"

#include <ctype.h>
#include <math.h>

#include "compare/bounds.h"

#define UNLIKE_DISTANCE 2

struct task {
    const struct tensor *expected, *actual;
    struct tolerance tolerance;
    double rounding;
    bool by_value;
};

struct measure {
    struct bounds bounds;
    struct differences differences;
    struct window window;
    bool too_dense;
};

/* Cuts the summary between characters where it is too long. */
static struct comparison unequal(const char *summary, double distance)
{
    struct comparison result = {.distance = distance};
    size_t length = strnlen(summary, sizeof result.summary - 1);
    while (length && (summary[length] & 0xc0) == 0x80)
        length--;
    text_one_line(memcpy(result.summary, summary, length));
    return result;
}

static bool measure_within(struct measure *measure, const struct column *expected,
                           const struct column *actual, const struct planes *planes, double rounding)
{
    const struct bounds *bounds = &measure->bounds;
    double atol = bounds->atol + rounding;
    measure->differences = column_scan(expected, actual, atol, bounds->rtol, NULL);
    if (!measure->differences.count)
        return true;
    if ((double)measure->differences.count / (double)expected->count > bounds->share ||
        measure->differences.largest > bounds->limit)
        return false;
    g_autofree uint8_t *marks = g_malloc0(expected->count / 8 + 1);
    column_scan(expected, actual, atol, bounds->rtol, marks);
    measure->window = planes_worst_window(*planes, marks);
    measure->too_dense = (double)measure->window.marked / (double)measure->window.size > bounds->window;
    return !measure->too_dense;
}

static void append_place(GString *text, const struct tensor *tensor, const struct column *column,
                         size_t index, const char *field)
{
    struct tensor place = {.dimensions = tensor->dimensions};
    size_t together = column->element->count, item = index / together;
    for (int i = tensor->dimensions - 1; i >= 0; i--) {
        place.shape[i] = (int64_t)(item % (size_t)tensor->shape[i]);
        item /= (size_t)tensor->shape[i];
    }
    g_autofree char *indices = tensor_describe_shape(&place);
    g_string_append_printf(text, "%s%.80s", tensor->dimensions ? indices : "",
                           field + (!tensor->dimensions && *field));
    if (column->element->dimensions)
        g_string_append_printf(text, "[%zu]", index % together);
}

static struct comparison summarise(const struct task *task, const struct column *expected,
                                   const struct column *actual, const char *field,
                                   const struct measure *measure)
{
    const struct differences *found = &measure->differences;
    double share = (double)found->count / (double)expected->count;
    g_autoptr(GString) text = g_string_new("");
    if (expected->count > 1 || *field) {
        g_string_append_printf(text, "%zu of %zu values differ%s", found->count, expected->count,
                               found->count == 1 ? "s" : "");
        if (found->count > 1)
            g_string_append_printf(text, share < 0.1 ? " (%.2g%%)" : " (%.3g%%)", 100 * share);
        if (measure->too_dense) {
            g_string_append_printf(text, ", with %zu of the %zu in the window from ", measure->window.marked,
                                   measure->window.size);
            append_place(text, task->actual, actual, measure->window.start, field);
        }
        g_string_append(text, found->count == 1       ? ", at "
                              : isinf(found->largest) ? "; first at "
                                                      : "; worst at ");
        append_place(text, task->actual, actual, found->worst, field);
        g_string_append(text, ": ");
    }
    bool number = element_is_number(expected->element);
    size_t focus = number ? 0 : column_string_difference(expected, actual, found->worst);
    g_autofree char *wanted = element_show(expected->element, column_at(expected, found->worst), focus);
    g_autofree char *got = element_show(actual->element, column_at(actual, found->worst), focus);
    g_string_append_printf(text, "expected %s, got %s", wanted, got);
    if (isfinite(found->largest) && (measure->bounds.atol > 0 || measure->bounds.rtol > 0))
        g_string_append_printf(text, " (atol %.2g, rtol %.2g)", measure->bounds.atol + task->rounding,
                               measure->bounds.rtol);
    return unequal(text->str, share);
}

static struct comparison compare_columns(const struct task *task, const struct column *expected,
                                         const struct column *actual, const char *field)
{
    struct planes planes =
        *field ? (struct planes){1, 1, expected->count, .channels = 1} : planes_of(task->actual);
    struct measure measure = {.bounds =
                                  bounds_settle(task->tolerance, expected, actual->element, &planes, true)};
    bool equal = measure_within(&measure, expected, actual, &planes, task->rounding);
    if (!equal && measure.bounds.sampled) {
        struct bounds full = bounds_settle(task->tolerance, expected, actual->element, &planes, false);
        /* Two estimates of one median are not worth a second pass. */
        if (full.atol > 1.25 * measure.bounds.atol) {
            measure = (struct measure){.bounds = full};
            equal = measure_within(&measure, expected, actual, &planes, task->rounding);
        }
    }
    return equal ? (struct comparison){.equal = true} : summarise(task, expected, actual, field, &measure);
}

static struct column column_of_field(const struct column *records, size_t repeat, size_t field)
{
    const struct element *record = records->element, *element = &record->fields[field];
    size_t items = records->count / record->count;
    return (struct column){element, records->data + repeat * record->size + element->offset,
                           records->item_size, items * element->count};
}

/* Each field of a record is a column of its own, with its own type's tolerance. */
static struct comparison compare_fields(const struct task *task, const struct column *expected,
                                        const struct column *actual, const char *path)
{
    const struct element *record = expected->element;
    struct comparison result = {.equal = true};
    if (!expected->count || (!record->size && !actual->element->size))
        return result;
    if (record->kind != ELEMENT_RECORD)
        return compare_columns(task, expected, actual, path);
    for (size_t repeat = 0; result.equal && repeat < record->count; repeat++) {
        for (size_t i = 0; result.equal && i < record->field_count; i++) {
            struct column wanted = column_of_field(expected, repeat, i),
                          got = column_of_field(actual, repeat, i);
            g_autofree char *inner = record->dimensions
                                         ? g_strdup_printf("%s[%zu].%s", path, repeat, wanted.element->name)
                                         : g_strdup_printf("%s.%s", path, wanted.element->name);
            result = compare_fields(task, &wanted, &got, inner);
        }
    }
    return result;
}

/* Takes both descriptions. */
static struct comparison unlike(const char *what, char *expected, char *actual)
{
    g_autofree char *text = g_strdup_printf("the %s differs: expected %s, got %s", what, expected, actual);
    g_free(expected);
    g_free(actual);
    return unequal(text, UNLIKE_DISTANCE);
}

static struct column column_of(const struct tensor *tensor, const struct element *element)
{
    const unsigned char *data = tensor->data ? tensor->data : (const unsigned char *)"";
    return (struct column){element, data, tensor->item_size, tensor_count(tensor)};
}

/* A workload's strings arrive as bytes. */
static bool is_text(const struct tensor *tensor)
{
    if (tensor->dimensions != 1 || tensor->item_size != 1 || strcmp(tensor->format, "B") != 0)
        return false;
    const unsigned char *bytes = tensor->data;
    size_t ascii = 0;
    for (size_t i = 0; i < tensor->size; i++) {
        if ((bytes[i] < ' ' && !isspace(bytes[i])) || bytes[i] > 0xf4)
            return false;
        ascii += bytes[i] < 0x7f;
    }
    return 2 * ascii >= tensor->size;
}

static struct comparison summarise_text(const struct tensor *expected, const struct tensor *actual)
{
    struct element wanted = {ELEMENT_BYTES, expected->size, .count = 1};
    struct element got = {ELEMENT_BYTES, actual->size, .count = 1};
    struct column left = column_of(expected, &wanted), right = column_of(actual, &got);
    size_t focus = column_string_difference(&left, &right, 0);
    g_autofree char *one = element_show(&wanted, left.data, focus),
                    *other = element_show(&got, right.data, focus);
    g_autofree char *text =
        g_strdup_printf("the text differs from byte %zu: expected %s, got %s", focus, one, other);
    return unequal(text, 1);
}

static struct comparison compare_arrays(const struct task *task)
{
    const struct tensor *expected = task->expected, *actual = task->actual;
    bool same_shape = tensor_same_shape(expected, actual);
    bool same_format = strcmp(expected->format, actual->format) == 0;
    if (same_shape && same_format && expected->item_size == actual->item_size &&
        (!expected->size || memcmp(expected->data, actual->data, expected->size) == 0))
        return (struct comparison){.equal = true};
    /* A Python number stands for a tensor of one value, and the other way round. */
    bool single = task->by_value && tensor_count(expected) == 1 && tensor_count(actual) == 1 &&
                  (!expected->dimensions || !actual->dimensions);
    if (!same_shape && !single)
        return unlike("shape", tensor_describe_shape(expected), tensor_describe_shape(actual));
    AUTO(element) wanted = tensor_element(expected), got = tensor_element(actual);
    if (!element_same(&wanted, &got, task->by_value))
        return unlike("data type", element_describe(&wanted), element_describe(&got));
    if (wanted.kind == ELEMENT_OPAQUE && !same_format)
        return unlike("format", text_valid_utf8(expected->format, strlen(expected->format)),
                      text_valid_utf8(actual->format, strlen(actual->format)));
    struct column left = column_of(expected, &wanted), right = column_of(actual, &got);
    return compare_fields(task, &left, &right, "");
}

static struct comparison compare_any(const struct task *task)
{
    struct comparison result = compare_arrays(task);
    bool text = !result.equal && is_text(task->expected) && is_text(task->actual);
    return text ? summarise_text(task->expected, task->actual) : result;
}

struct comparison compare_tensors(const struct tensor *expected, const struct tensor *actual,
                                  struct tolerance tolerance)
{
    return compare_rounded(expected, actual, tolerance, 0);
}

struct comparison compare_values(const struct tensor *expected, const struct tensor *actual,
                                 struct tolerance tolerance)
{
    return compare_any(&(struct task){expected, actual, tolerance, .by_value = true});
}

struct comparison compare_rounded(const struct tensor *expected, const struct tensor *actual,
                                  struct tolerance tolerance, double rounding)
{
    return compare_any(&(struct task){expected, actual, tolerance, .rounding = rounding});
}
