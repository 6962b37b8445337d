/* Convolution. A block stages a patch of the input and its weights in shared memory, a few channels
 * at a time, and each thread accumulates a tile in registers. */
#ifndef REFERENCE_CONV_CUH
#define REFERENCE_CONV_CUH

#include "cuda/grid.cuh"
#include "kernels/conv.h"

/* A thread's pixels lie ROW_THREADS apart, so that neighbouring threads read neighbouring banks. */
constexpr int ROW_THREADS = 8, BLOCK_COLUMNS = ROW_THREADS * CONV_PIXELS, BLOCK_ROWS = 16;
constexpr int CONV_BLOCK = ROW_THREADS * BLOCK_ROWS;
constexpr int STAGE_FLOATS = 4096; /* 16 KiB leaves room for several blocks on a multiprocessor */

struct staging {
    int rows, columns, pitch; /* of one channel's patch */
    int kernel_rows, kernel_columns;
    int channels; /* that fit at once; 0 if not even one does */
};

static staging plan_staging(const params &p, const int weight_size[AXES])
{
    staging s = {};
    s.kernel_rows = weight_size[AXIS_H];
    s.kernel_columns = weight_size[AXIS_W];
    s.rows = (BLOCK_ROWS - 1) * p.stride_y + s.kernel_rows;
    s.columns = (BLOCK_COLUMNS - 1) * p.stride_x + s.kernel_columns;
    /* At stride 1, this pitch puts the four rows of a warp in different banks. */
    s.pitch = (int)divide_up(s.columns - ROW_THREADS, WARP) * WARP + ROW_THREADS;
    int64_t floats = (int64_t)s.rows * s.pitch + (int64_t)s.kernel_rows * s.kernel_columns * CONV_LANES;
    s.channels = (int)(STAGE_FLOATS / floats);
    return s;
}

static __global__ void __launch_bounds__(BLOCK) conv_pack_kernel(LAUNCH_PARAMETER l)
{
    view weights = conv_weights(&l);
    int64_t index = thread_index();
    if (index < conv_packed_weights(weights.size))
        static_cast<float *>(l.workspace)[index] = conv_packed_at(&weights, index);
}

/* The output, counted in pieces of CONV_LANES channels and the given rows and columns. */
struct pieces {
    int size[AXES];
};

static __host__ __device__ pieces count_pieces(const view &out, int rows, int columns)
{
    return {{out.size[AXIS_N], conv_lane_groups(out.size[AXIS_C]), (int)divide_up(out.size[AXIS_H], rows),
             (int)divide_up(out.size[AXIS_W], columns)}};
}

static __device__ point piece_start(const view &out, unsigned index, int rows, int columns)
{
    point piece = nth_point(index, count_pieces(out, rows, columns).size, false);
    return point_of(piece.n, piece.c * CONV_LANES, piece.y * rows, piece.x * columns);
}

static __device__ void stage_patch(float *patch, const view &in, const staging &s, point corner, int channels)
{
    int size[AXES] = {1, channels, s.rows, s.columns};
    for (int i = (int)threadIdx.x, count = element_count(size); i < count; i += CONV_BLOCK) {
        point at = nth_point((unsigned)i, size, has_channels_innermost(in));
        point source = point_of(corner.n, corner.c + at.c, corner.y + at.y, corner.x + at.x);
        patch[(at.c * s.rows + at.y) * s.pitch + at.x] =
            conv_is_inside(&in, source) ? view_at(&in, source) : 0.0F;
    }
}

/* Keeps the packed order, (tap, channel, lane), for this run of channels. */
static __device__ void stage_weights(float *staged, const float *packed, int taps, int channels,
                                     int all_channels)
{
    int run = channels * CONV_LANES;
    for (int i = (int)threadIdx.x; i < taps * run; i += CONV_BLOCK)
        staged[i] = packed[(int64_t)(i / run) * all_channels * CONV_LANES + i % run];
}

static __device__ __forceinline__ void accumulate(conv_tile *tile, const float *pixel, const float4 *weights,
                                                  const staging &s, int channels, int spacing)
{
    static_assert(CONV_LANES == 8, "a channel's weights are two broadcast loads");
    for (int ky = 0; ky < s.kernel_rows; ky++)
        for (int kx = 0; kx < s.kernel_columns; kx++)
            for (int c = 0; c < channels; c++, weights += 2) {
                float4 low = weights[0], high = weights[1];
                float lanes[CONV_LANES] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
                float inputs[CONV_PIXELS];
                for (int i = 0; i < CONV_PIXELS; i++)
                    inputs[i] = pixel[(c * s.rows + ky) * s.pitch + kx + i * spacing];
                conv_tile_add(tile, inputs, lanes);
            }
}

static __global__ void __launch_bounds__(CONV_BLOCK) conv_staged_kernel(LAUNCH_PARAMETER l, staging s)
{
    __shared__ float4 stage[STAGE_FLOATS / 4];
    int taps = s.kernel_rows * s.kernel_columns, all_channels = l.in[INPUT].size[AXIS_C];
    float *weights = reinterpret_cast<float *>(stage), *patch = weights + taps * s.channels * CONV_LANES;
    int row = (int)threadIdx.x / ROW_THREADS, column = (int)threadIdx.x % ROW_THREADS;

    point first = piece_start(l.out, blockIdx.x, BLOCK_ROWS, BLOCK_COLUMNS);
    const float *packed = static_cast<const float *>(l.workspace) + (int64_t)first.c * taps * all_channels;
    point corner = conv_source(&l.params, first, 0, 0);
    conv_tile tile;
    conv_tile_start(&tile, &l, first.c);
    for (corner.c = 0; corner.c < all_channels; corner.c += s.channels) {
        int channels = all_channels - corner.c < s.channels ? all_channels - corner.c : s.channels;
        stage_patch(patch, l.in[INPUT], s, corner, channels);
        stage_weights(weights, packed + (int64_t)corner.c * CONV_LANES, taps, channels, all_channels);
        __syncthreads();
        accumulate(&tile, patch + row * l.params.stride_y * s.pitch + column * l.params.stride_x, stage, s,
                   channels, ROW_THREADS * l.params.stride_x);
        __syncthreads();
    }
    first.y += row;
    first.x += column;
    if (first.y < l.out.size[AXIS_H])
        conv_tile_store(&tile, &l.out, first, ROW_THREADS);
}

/* For kernels and strides whose patch is too large to stage. */
static __global__ void __launch_bounds__(CONV_BLOCK) conv_direct_kernel(LAUNCH_PARAMETER l)
{
    int64_t index = thread_index();
    if (index < element_count(count_pieces(l.out, 1, CONV_PIXELS).size))
        conv_tile_compute(&l, conv_weights(&l).size, piece_start(l.out, (unsigned)index, 1, CONV_PIXELS));
}

static cudaError_t start_conv(const launch &l, cudaStream_t stream)
{
    view weights = conv_weights(&l);
    cudaError_t code =
        start(conv_pack_kernel, divide_up(conv_packed_weights(weights.size), BLOCK), BLOCK, stream, l);
    if (code != cudaSuccess)
        return code;
    staging s = plan_staging(l.params, weights.size);
    if (s.channels > 0) {
        int blocks = element_count(count_pieces(l.out, BLOCK_ROWS, BLOCK_COLUMNS).size);
        return start(conv_staged_kernel, blocks, CONV_BLOCK, stream, l, s);
    }
    int tiles = element_count(count_pieces(l.out, 1, CONV_PIXELS).size);
    return start(conv_direct_kernel, divide_up(tiles, CONV_BLOCK), CONV_BLOCK, stream, l);
}

#endif
