/* image.h: between tensors and pictures. A batch is one picture, its images stacked from the top. Pure. */
#ifndef GILROY_COMPARE_IMAGE_H
#define GILROY_COMPARE_IMAGE_H

#include "compare/raster.h"
#include "compare/tensor.h"

enum image_storage {
    IMAGE_NONE,    /* not an image */
    IMAGE_WHOLE,   /* a PNG holds all that the default tolerance needs */
    IMAGE_PREVIEW, /* a PNG can only show it */
};
/* With `exact`, no rounding will do. */
enum image_storage image_storage(const struct tensor *tensor, bool exact);

/* Whether it is numbers, in two dimensions or more, and not too large. Images are, and so are feature maps.
 */
bool image_is_drawable(const struct tensor *tensor);

/* Black and white are the type's own (0 and 1, or 255 or 65535 for unsigned images) where the values of
 * `scale` fit between them, and else its extremes. A complex value is drawn by its modulus. */
struct raster image_draw(const struct tensor *tensor, const struct tensor *scale, bool coarse);
/* Of two drawable tensors of one shape. Black where they agree, through red and yellow to white at the
 * largest gap, and magenta for one with no size. */
struct raster image_draw_difference(const struct tensor *expected, const struct tensor *actual);

/* Whether a tensor of this format and shape, whatever its data, can be IMAGE_WHOLE. */
bool image_can_read(const struct tensor *type);
/* The inverse of drawing an IMAGE_WHOLE tensor, whose format and shape `tensor` gives. Fills in the data, and
 * changes the shape where the picture has another. Returns how far rounding may have moved a value. */
double image_read(struct raster *raster, struct tensor *tensor);

#endif
