#include "compare/compare.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

#include "compare/bounds.h"
#include "compare/measure.h"
#include "compare/outline.h"

#define UNLIKE_DISTANCE 2

struct task {
    const struct tensor *expected, *actual;
    struct tolerance tolerance;
    double rounding;
    bool by_value;
};

struct scan {
    struct bounds bounds;
    struct differences differences;
    struct window window;
    bool too_dense;
    struct nearness nearness;
};

/* Cuts the summary between characters where it is too long. */
static struct comparison unequal(const char *summary, double distance)
{
    struct comparison result = {.distance = distance, .nearness = NEARNESS_OF(INFINITY)};
    size_t length = strnlen(summary, sizeof result.summary - 1);
    while (length && (summary[length] & 0xc0) == 0x80)
        length--;
    text_one_line(memcpy(result.summary, summary, length));
    return result;
}

static struct nearness share_of(enum measure_id measure, double share, double most)
{
    return (struct nearness){measure, share <= 0 ? 0 : most > 0 ? share / most : INFINITY, share, most};
}

static bool scan_within(struct scan *scan, const struct column *expected, const struct column *actual,
                        const struct planes *planes, double rounding)
{
    const struct bounds *bounds = &scan->bounds;
    struct allowance allowance = {bounds->atol, bounds->rtol, rounding};
    const struct differences *found = &scan->differences;
    scan->differences = column_scan(expected, actual, allowance, NULL);
    double share = (double)found->count / (double)expected->count;
    /* Where some values may differ, no one of them is a limit. */
    scan->nearness = bounds->share > 0 ? share_of(MEASURE_SHARE, share, bounds->share) : found->nearest;
    if (!found->count)
        return true;
    if (found->largest > bounds->limit)
        scan->nearness = (struct nearness){MEASURE_VALUES, (double)found->largest / bounds->limit,
                                           (double)found->largest, bounds->limit};
    if (share > bounds->share || found->largest > bounds->limit)
        return false;
    g_autofree uint8_t *marks = g_malloc0(expected->count / 8 + 1);
    column_scan(expected, actual, allowance, marks);
    scan->window = planes_worst_window(*planes, marks);
    double density = (double)scan->window.marked / (double)scan->window.size;
    scan->too_dense = density > bounds->window;
    scan->nearness = nearness_worse(scan->nearness, share_of(MEASURE_WINDOW, density, bounds->window));
    return !scan->too_dense;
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
                                   const struct column *actual, const char *field, const struct scan *scan)
{
    const struct differences *found = &scan->differences;
    double share = (double)found->count / (double)expected->count;
    g_autoptr(GString) text = g_string_new("");
    if (expected->count > 1 || *field) {
        g_string_append_printf(text, "%zu of %zu values differ%s", found->count, expected->count,
                               found->count == 1 ? "s" : "");
        if (found->count > 1)
            g_string_append_printf(text, share < 0.1 ? " (%.2g%%)" : " (%.3g%%)", 100 * share);
        if (scan->too_dense) {
            g_string_append_printf(text, ", with %zu of the %zu in the window from ", scan->window.marked,
                                   scan->window.size);
            append_place(text, task->actual, actual, scan->window.start, field);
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
    if (isfinite(found->largest) && (scan->bounds.atol > 0 || scan->bounds.rtol > 0))
        g_string_append_printf(text, " (atol %.2g, rtol %.2g)", scan->bounds.atol + task->rounding,
                               scan->bounds.rtol);
    return unequal(text->str, share);
}

static struct comparison compare_columns(const struct task *task, const struct column *expected,
                                         const struct column *actual, const char *field)
{
    struct planes planes =
        *field ? (struct planes){1, 1, expected->count, .channels = 1} : planes_of(task->actual);
    struct scan scan = {.bounds = bounds_settle(task->tolerance, expected, actual->element, &planes, true)};
    bool equal = scan_within(&scan, expected, actual, &planes, task->rounding);
    if (!equal && scan.bounds.sampled) {
        struct bounds full = bounds_settle(task->tolerance, expected, actual->element, &planes, false);
        /* Two estimates of one median are not worth a second pass. */
        if (full.atol > 1.25 * scan.bounds.atol) {
            scan = (struct scan){.bounds = full};
            equal = scan_within(&scan, expected, actual, &planes, task->rounding);
        }
    }
    struct comparison result =
        equal ? (struct comparison){.equal = true} : summarise(task, expected, actual, field, &scan);
    result.nearness = scan.nearness;
    return result;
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
    struct comparison result = {.equal = true, .nearness = NEARNESS_OF(0)};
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
            struct comparison field = compare_fields(task, &wanted, &got, inner);
            if (!field.equal || field.nearness.used > result.nearness.used)
                result = field;
        }
    }
    return result;
}

/* No measure sees a NaN or an infinity, so even where no value has a bound, those must stay where they were.
 */
static struct comparison compare_measured(const struct task *task, const struct column *expected,
                                          const struct column *actual)
{
    struct task singly = *task;
    bool bounded = tolerance_bounds_values(task->tolerance);
    singly.tolerance = bounded ? task->tolerance : (struct tolerance){.atol = DBL_MAX};
    struct comparison result = compare_fields(&singly, expected, actual, "");
    if (!result.equal)
        return result;
    struct measured measured = measures_take(task->tolerance, task->actual, expected, actual, task->rounding);
    g_autofree char *fault = measured.fault;
    if (fault)
        result = unequal(fault, 1 - 1 / (1 + measured.nearness.used));
    result.nearness =
        bounded && !fault ? nearness_worse(measured.nearness, result.nearness) : measured.nearness;
    return result;
}

/* A measure for a whole result also reaches its labels and counts, which it must not excuse. */
static struct comparison compare_unmeasured(const struct task *task, const struct column *expected,
                                            const struct column *actual)
{
    struct comparison result = compare_fields(task, expected, actual, "");
    const char *need = measures_need(task->tolerance);
    size_t length = strlen(result.summary);
    if (!result.equal && need)
        snprintf(result.summary + length, sizeof result.summary - length, "; %s", need);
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
    AUTO(element) wanted = tensor_element(expected), got = tensor_element(actual);
    struct nearness at_best = measures_at_best(task->tolerance, actual, &got);
    if (same_shape && same_format && expected->item_size == actual->item_size &&
        (!expected->size || memcmp(expected->data, actual->data, expected->size) == 0))
        return (struct comparison){.equal = true, .nearness = at_best};
    /* A Python number stands for a tensor of one value, and the other way round. */
    bool single = task->by_value && tensor_count(expected) == 1 && tensor_count(actual) == 1 &&
                  (!expected->dimensions || !actual->dimensions);
    if (!same_shape && !single)
        return unlike("shape", tensor_describe_shape(expected), tensor_describe_shape(actual));
    if (!element_same(&wanted, &got, task->by_value))
        return unlike("data type", element_describe(&wanted), element_describe(&got));
    if (wanted.kind == ELEMENT_OPAQUE && !same_format)
        return unlike("format", text_valid_utf8(expected->format, strlen(expected->format)),
                      text_valid_utf8(actual->format, strlen(actual->format)));
    struct column left = column_of(expected, &wanted), right = column_of(actual, &got);
    bool measured = at_best.measure != MEASURE_VALUES && wanted.kind != ELEMENT_COMPLEX;
    return (measured ? compare_measured : compare_unmeasured)(task, &left, &right);
}

static struct comparison compare_outlines(const struct task *task)
{
    g_autofree char *words = outline_difference(task->expected, task->actual);
    return words ? unequal(words, UNLIKE_DISTANCE)
                 : (struct comparison){.equal = true, .nearness = NEARNESS_OF(0)};
}

static struct comparison compare_any(const struct task *task)
{
    if (outline_is(task->expected) || outline_is(task->actual))
        return compare_outlines(task);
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
