/* raster.h: a picture as 16-bit samples, and PNG files of it. Samples are taken as stored: gamma and colour
 * profiles are ignored. */
#ifndef GILROY_COMPARE_RASTER_H
#define GILROY_COMPARE_RASTER_H

#include "protocol/limits.h"
#include "util/text.h"

enum { RASTER_WHITE = 65535 };

struct raster {
    size_t width, height;
    size_t channels;   /* grey, grey and alpha, RGB, RGBA */
    uint16_t *samples; /* by row, pixel and channel; an 8-bit level is 257 */
    bool coarse;       /* only 8 bits of each sample mean anything */
};

void raster_free(struct raster *raster);
bool raster_fits(size_t width, size_t height);
/* Atomic. A coarse raster is written with 8 bits. */
bool raster_save(const char *path, const struct raster *raster, struct error *err);
/* The caller frees the raster, also on failure. */
bool raster_load(const char *path, struct raster *raster, struct error *err);
/* Changes the number of channels, unless that would drop colour or transparency. */
bool raster_convert(struct raster *raster, size_t channels);

#endif
