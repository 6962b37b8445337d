#include "compare/planes.h"

enum { WINDOW_SIDE = 8, WINDOW_SIZE = WINDOW_SIDE * WINDOW_SIDE };

static bool counts_channels(int64_t length)
{
    return length == 1 || length == 3 || length == 4;
}

struct planes planes_of(const struct tensor *tensor)
{
    const int64_t *shape = tensor->shape;
    int axes = tensor->dimensions;
    struct planes planes = {1, 1, tensor_count(tensor), 1, .height_axis = -1, .channel_axis = -1};
    if (axes < 2)
        return planes;
    bool last = axes >= 3 && counts_channels(shape[axes - 1]);
    bool first = axes >= 3 && counts_channels(shape[axes - 3]);
    planes.channels_first = first && (!last || shape[axes - 3] <= shape[axes - 1]);
    if (first || last) {
        planes.channel_axis = planes.channels_first ? axes - 3 : axes - 1;
        planes.channels = (size_t)shape[planes.channel_axis];
    }
    planes.height_axis = planes.channel_axis == axes - 1 ? axes - 3 : axes - 2;
    planes.height = (size_t)shape[planes.height_axis];
    planes.width = (size_t)shape[planes.height_axis + 1];
    int batch_axes = axes - (first || last ? 3 : 2);
    for (int i = 0; i < batch_axes; i++)
        planes.batch *= (size_t)shape[i];
    planes.image =
        batch_axes <= 1 && planes.batch && planes.height >= IMAGE_MIN_SIDE && planes.width >= IMAGE_MIN_SIDE;
    return planes;
}

static unsigned mark_at(const uint8_t *marks, size_t index)
{
    return marks[index / 8] >> index % 8 & 1U;
}

static struct window worst_run(const uint8_t *marks, size_t count)
{
    struct window worst = {.size = MIN(count, WINDOW_SIZE)};
    for (size_t i = 0, marked = 0; i < count; i++) {
        marked += mark_at(marks, i);
        marked -= i >= worst.size ? mark_at(marks, i - worst.size) : 0;
        if (i + 1 >= worst.size && marked > worst.marked)
            worst = (struct window){marked, worst.size, i + 1 - worst.size};
    }
    return worst;
}

/* Through the one plane that starts at `first`. `columns` holds, for each x, the marks in the last
 * WINDOW_SIDE rows. */
static void slide_down(const struct planes *planes, size_t first, const uint8_t *marks, struct window *worst)
{
    g_autofree uint8_t *columns = g_malloc0(planes->width);
    size_t step = planes->channels_first ? 1 : planes->channels, row = planes->width * step;
    for (size_t y = 0, index = first; y < planes->height; y++) {
        for (size_t x = 0, marked = 0; x < planes->width; x++, index += step) {
            columns[x] += mark_at(marks, index);
            columns[x] -= y >= WINDOW_SIDE ? mark_at(marks, index - WINDOW_SIDE * row) : 0;
            marked += columns[x];
            marked -= x >= WINDOW_SIDE ? columns[x - WINDOW_SIDE] : 0;
            if (marked > worst->marked && y + 1 >= WINDOW_SIDE && x + 1 >= WINDOW_SIDE)
                *worst = (struct window){marked, WINDOW_SIZE, index - (WINDOW_SIDE - 1) * (row + step)};
        }
    }
}

struct window planes_worst_window(struct planes planes, const uint8_t *marks)
{
    size_t area = planes.height * planes.width;
    if (planes.height < WINDOW_SIDE || planes.width < WINDOW_SIDE)
        return worst_run(marks, planes.batch * area * planes.channels);
    struct window worst = {.size = WINDOW_SIZE};
    for (size_t picture = 0; picture < planes.batch; picture++)
        for (size_t channel = 0; channel < planes.channels; channel++)
            slide_down(&planes, planes_index(&planes, picture * area, channel), marks, &worst);
    return worst;
}
