/* planes.h: a tensor's shape seen as a batch of pictures, and the window in them where most differs. Pure. */
#ifndef GILROY_COMPARE_PLANES_H
#define GILROY_COMPARE_PLANES_H

#include "compare/tensor.h"

enum { IMAGE_MIN_SIDE = 8 };

struct planes {
    size_t batch, height, width, channels;
    bool channels_first;
    int height_axis;  /* the width's is the next */
    int channel_axis; /* -1 for none */
    bool image; /* shaped as a grey, RGB or RGBA image or a batch of them, IMAGE_MIN_SIDE or more a side */
};

/* Any shape has planes: its last two axes, where it is not an image, or one row. */
struct planes planes_of(const struct tensor *tensor);

/* `pixel` counts by rows through the whole batch. */
static inline size_t planes_index(const struct planes *planes, size_t pixel, size_t channel)
{
    if (!planes->channels_first)
        return pixel * planes->channels + channel;
    size_t area = planes->height * planes->width;
    return (pixel / area * planes->channels + channel) * area + pixel % area;
}

struct window {
    size_t marked, size; /* in values */
    size_t start;        /* the index of its first value */
};
/* A window is 8×8 values of one channel, or 64 in a row where the planes are smaller than that. */
struct window planes_worst_window(struct planes planes, const uint8_t *marks);

#endif
