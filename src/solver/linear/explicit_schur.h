/* Forms Z Z' a station's row at a time, so that each block has one writer, and assembles S.
 * Part of schur.real.c. */
#pragma once

#include "solver/linear/link_shape.h"

/* Summing in two levels keeps the rounding of single precision near that of one addition. */
enum { LINKS_PER_FLUSH = 512, PREFETCH_LINKS = 6, PREFETCH_LINES = 6 };

/* block += own partner', for the rows of `own` in the vector at `top`, and the last `columns`. */
KERNEL void add_product(link_shape shape, const wide *rows, const real *edge, int top, int columns,
                        const real *partner, real *block)
{
    for (int i = 0; i < columns; i++) {
        const int c = shape.width - columns + i;
        wide sum = AS_WIDE(block + c * shape.body + top);
        UNROLL
        for (int k = 0; k < shape.size; k++)
            sum += rows[k] * partner[k * shape.stride + c];
        AS_WIDE(block + c * shape.body + top) = sum;
    }
    if (!shape.has_edge) return;
    real *last_row = block + shape.width * shape.body;
    wide sum = AS_WIDE(last_row + top);
    real corner = last_row[shape.body];
    UNROLL
    for (int k = 0; k < shape.size; k++) {
        sum += AS_WIDE(partner + k * shape.stride + top) * edge[k];
        corner += partner[k * shape.stride + shape.body] * edge[k];
    }
    AS_WIDE(last_row + top) = sum;
    if (top == 0) last_row[shape.body] = corner;
}

/* Multiplies `own` by each link from `begin` up to `end`, into the sums of that link's station.
 * `own` is zero in its first `above` rows, and the links in all but their last `columns`. */
KERNEL void add_products(link_shape shape, const real *z, uint32_t own, uint32_t begin,
                         uint32_t end, int above, int columns, const uint32_t *link_station,
                         void *const *sums_of)
{
    const int skipped = shape.has_edge ? 0 : shape.body - ROUND_UP(shape.width - above, WIDE),
              first = MIN(above, skipped);
    for (int top = first; top < first + shape.body - skipped; top += WIDE) {
        wide rows[ELIMINATED_SIZE_LIMIT];
        real edge[ELIMINATED_SIZE_LIMIT];
        UNROLL
        for (int k = 0; k < shape.size; k++) {
            rows[k] = AS_WIDE(z + own * shape.record + k * shape.stride + top);
            edge[k] = shape.has_edge ? z[own * shape.record + k * shape.stride + shape.body] : 0;
        }
        /* The next address is looked up before this block's stores, so that it need not wait. */
        real *next = sums_of[link_station[begin]];
        for (uint32_t link = begin; link < end; link++) {
            real *block = next;
            next = sums_of[link_station[link + 1]];
            add_product(shape, rows, edge, top, columns, z + link * shape.record, block);
        }
    }
}

KERNEL void flush_sums(link_shape shape, real *restrict sums, uint32_t count, real *restrict blocks,
                       bool is_first)
{
    const size_t sum_size = pair_sum_size(shape.width, WIDE);
    for (uint32_t i = 0; i < count; i++, sums += sum_size, blocks += shape.width * shape.width) {
        for (int c = 0; c < shape.width; c++) {
            real *column = blocks + c * shape.width;
            for (int r = 0; r < MIN(shape.body, shape.width); r++)
                column[r] = (is_first ? 0 : column[r]) + sums[c * shape.body + r];
            if (shape.has_edge)
                column[shape.body] =
                    (is_first ? 0 : column[shape.body]) + sums[shape.width * shape.body + c];
        }
    }
}

KERNEL void multiply_row(link_shape shape, equations *equations, const row_part *row,
                         worker *worker)
{
    const layout *layout = &equations->layout;
    const uint32_t station = row->station, first = equations->pairs.begin[station],
                   count = equations->pairs.begin[station + 1] - first;
    const size_t sum_size = pair_sum_size(shape.width, WIDE);
    real *blocks = (real *)equations->pair_blocks + (size_t)first * shape.width * shape.width,
         *sums = worker->sums_scratch;
    void **sums_of = worker->sums_of_station;
    memset(sums, 0, count * sum_size * sizeof *sums);
    for (uint32_t i = 0; i < count; i++)
        sums_of[equations->pairs.items[first + i]] = sums + i * sum_size;

    const bool diagonal_only = equations->linear_solver == LINEAR_SCHUR_PCG;
    const int common = layout->common_width;
    const real *z = links_of(worker, shape);
    const uint32_t *link_station = layout->link_station;
    const row_link *link = layout->row_links + row->first_link;
    for (uint32_t done = 0, links = row->links; done < links; done++, link++) {
        const uint32_t soon = link[PREFETCH_LINKS].own;
        PREFETCH(link_station + soon);
        for (int line = 0; line < PREFETCH_LINES; line++)
            PREFETCH((const char *)(z + (soon + 1) * shape.record) - 1 - 64 * line);

        uint32_t begin = diagonal_only ? link->own : link->begin;
        while (begin > link->begin && link_station[begin - 1] == station)
            begin--;
        if (common == 0) {
            add_products(shape, z, link->own, begin, link->end, 0, shape.width, link_station,
                         sums_of);
        } else {
            const int above = link->own == link->begin ? 0 : common;
            const uint32_t rest = MAX(begin, link->begin + 1);
            add_products(shape, z, link->own, begin, rest, above, shape.width, link_station,
                         sums_of);
            if (shape.width - common == TWIST_SIZE)
                add_products(shape, z, link->own, rest, link->end, above, TWIST_SIZE, link_station,
                             sums_of);
            else
                add_products(shape, z, link->own, rest, link->end, above, shape.width - common,
                             link_station, sums_of);
        }
        if ((done + 1) % LINKS_PER_FLUSH) continue;
        flush_sums(shape, sums, count, blocks, row->turn == 0 && done < LINKS_PER_FLUSH);
        memset(sums, 0, count * sum_size * sizeof *sums);
    }
    flush_sums(shape, sums, count, blocks, row->turn == 0 && row->links < LINKS_PER_FLUSH);
}

static void multiply_pairs(equations *equations, const row_part *row, worker *worker)
{
    WITH_SHAPE(equations, multiply_row, equations, row, worker);
}

/* A block counts for its row and, turned over, for its column. */
KERNEL void apply_row(link_shape shape, const equations *equations, uint32_t station,
                      real *restrict sums)
{
    const real *x = equations->station_vector, *own = x + (size_t)station * shape.stride;
    const int whole = shape.width - shape.width % WIDE;
    for (uint32_t pair = equations->pairs.begin[station];
         pair < equations->pairs.begin[station + 1]; pair++) {
        const size_t other = equations->pairs.items[pair];
        const real *block = (const real *)equations->pair_blocks +
                            (size_t)pair * shape.width * shape.width,
                   *theirs = x + other * shape.stride;
        real *down = sums + (size_t)station * shape.stride, *across = sums + other * shape.stride;
        for (int r = 0; r < shape.width; r += r < whole ? WIDE : 1) {
            wide body = {0};
            real edge = 0;
            for (int c = 0; c < shape.width; c++) {
                if (r < whole)
                    body += AS_WIDE(block + c * shape.width + r) * theirs[c];
                else
                    edge += block[c * shape.width + r] * theirs[c];
            }
            if (r < whole)
                AS_WIDE(down + r) += body;
            else
                down[r] += edge;
        }
        for (int c = 0; other != station && c < shape.width; c++, block += shape.width) {
            wide body = {0};
            for (int r = 0; r < whole; r += WIDE)
                body += AS_WIDE(block + r) * AS_WIDE(own + r);
            real sum = whole ? wide_sum(body) : 0;
            for (int r = whole; r < shape.width; r++)
                sum += block[r] * own[r];
            across[c] += sum;
        }
    }
}

static void multiply_rows(equations *equations, uint32_t first, uint32_t end, worker *worker,
                          double *out)
{
    const layout *layout = &equations->layout;
    const size_t stride = shape_in(equations).stride;
    real *sums = worker->sums_scratch;
    memset(sums, 0, end * stride * sizeof *sums);
    for (uint32_t station = first; station < end; station++)
        WITH_SHAPE(equations, apply_row, equations, station, sums);
    /* Later stations are in no pair of these rows, so their parts stay zero. */
    for (uint32_t station = 0; station < end;
         station++, out += product_stride(layout), sums += stride)
        for (int c = 0; c < layout->station_width; c++)
            out[c] = sums[c];
}

/* Subtracts a block of Z Z' from S, wherever it falls in the factor's lower triangle. Its entry
 * (r, c) is block[r * down + c * across]. With `gram` it also adds that station's B. */
static void assemble_block(const equations *equations, const station *rows, const station *columns,
                           const real *block, size_t down, size_t across, const double *gram)
{
    const cholesky *factor = &equations->factor;
    const uint32_t *node_first = equations->layout.node_first;
    const bool diagonal_only = is_iterative(equations);
    for (uint32_t j = 0, left = 0; j < columns->node_count; j++) {
        const uint32_t column_node = columns->nodes[j],
                       width = node_first[column_node + 1] - node_first[column_node];
        for (uint32_t i = 0, top = 0, height = 0; i < rows->node_count; i++, top += height) {
            const uint32_t row_node = rows->nodes[i];
            height = node_first[row_node + 1] - node_first[row_node];
            if (diagonal_only ? row_node != column_node
                              : factor->node_column[row_node] < factor->node_column[column_node])
                continue;
            size_t stride = 0;
            real *out =
                (real *)factor->values + cholesky_locate(factor, row_node, column_node, &stride);
            for (uint32_t c = left; c < left + width; c++, out += stride) {
                for (uint32_t r = 0; gram && r < height; r++)
                    out[r] += (real)(gram[symmetric_index(top + r, c)] -
                                     (block ? block[(top + r) * down + c * across] : 0));
                for (uint32_t r = 0; !gram && r < height; r++)
                    out[r] -= block[(top + r) * down + c * across];
            }
        }
        left += width;
    }
}

static void assemble(equations *equations, uint32_t number)
{
    const station *stations = equations->layout.stations, *own = &stations[number];
    const size_t width = equations->layout.station_width;
    const real *own_block = NULL;
    for (uint32_t pair = equations->pairs.begin[number]; pair < equations->pairs.begin[number + 1];
         pair++) {
        const real *block = (const real *)equations->pair_blocks + pair * width * width;
        const station *other = &stations[equations->pairs.items[pair]];
        if (other == own) {
            own_block = block;
            continue;
        }
        if (is_iterative(equations) && !equations->layout.stations_share_nodes) continue;
        assemble_block(equations, own, other, block, 1, width, NULL);
        assemble_block(equations, other, own, block, width, 1, NULL);
    }
    assemble_block(equations, own, own, own_block, 1, width, station_record(equations, own).gram);
}

static void add_damping(equations *equations, double lambda)
{
    const cholesky *factor = &equations->factor;
    for (const panel *panel = factor->panels; panel < factor->panels + factor->panel_count;
         panel++) {
        real *values = (real *)factor->values + panel->offset;
        for (uint32_t c = 0; c < panel->width; c++) {
            const uint32_t column = factor->column_order[panel->first + c];
            /* A pivot this large cuts a held column off from the rest. */
            const double pin = equations->held[column] ? 1e18 * equations->scales[column] : 0;
            values[(size_t)c * panel->stride + c] +=
                (real)(lambda * equations->diagonal[column] + pin);
        }
    }
}
