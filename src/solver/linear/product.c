#include "solver/linear/product.h"

#include "solver/linear/schur.h"

enum { STATIONS_PER_TASK = 32 };

void product_begin(equations *equations, const double *x)
{
    equations->multiplicand = x;
    if (equations->layout.eliminated_count) equations->schur->spread(equations, x);
}

/* From E' x to L^-1 E' x, and with `goes_back` on to C^-1 E' x. */
KERNEL void divide_blocks(const equations *equations, const chunk *chunk, bool goes_back,
                          point_row *rows)
{
    const double *inverse =
        equations->block_records + (size_t)chunk->first_block * block_record_size(3);
    for (uint32_t b = 0; b < chunk->blocks; b++, inverse += block_record_size(3)) {
        double *v = rows[b];
        const double t[3] = {inverse[0] * v[0], inverse[1] * v[0] + inverse[2] * v[1],
                             dot3(inverse + 3, v)};
        v[0] = goes_back ? inverse[0] * t[0] + inverse[1] * t[1] + inverse[3] * t[2] : t[0];
        v[1] = goes_back ? inverse[2] * t[1] + inverse[4] * t[2] : t[1];
        v[2] = goes_back ? inverse[5] * t[2] : t[2];
    }
}

void multiply_by_links(equations *equations, const chunk *chunk, worker *worker)
{
    if (!equations->layout.streams) {
        equations->schur->multiply_links(equations, chunk, worker);
        return;
    }
    point_row *rows = (point_row *)worker->block_products;
    equations->backend->push(&worker->evaluator, chunk, equations->state, equations->multiplicand,
                             rows, NULL);
    divide_blocks(equations, chunk, false, rows);
}

static void multiply_chunk(void *context, size_t task, int number)
{
    equations *equations = context;
    const chunk *chunk = &equations->layout.chunks[task];
    worker *worker = &equations->workers[number];
    double *out =
        equations->partial_products + chunk->first_run * product_stride(&equations->layout);
    if (!equations->layout.streams) {
        equations->schur->multiply_runs(equations, chunk, worker, out);
        return;
    }
    point_row *rows = (point_row *)worker->block_products;
    equations->backend->push(&worker->evaluator, chunk, equations->state, equations->multiplicand,
                             rows, worker->sums.couplings);
    divide_blocks(equations, chunk, true, rows);
    equations->backend->pull(&worker->evaluator, chunk, equations->state, rows, out);
}

static void multiply_band(void *context, size_t task, int worker)
{
    equations *equations = context;
    const layout *layout = &equations->layout;
    const uint32_t *begin = equations->pairs.begin, stations = layout->station_count;
    uint32_t ends[2];
    for (size_t k = 0; k < 2; k++)
        ends[k] = lower_bound(begin, stations,
                              (uint32_t)((task + k) * begin[stations] / equations->band_count));
    equations->schur->multiply_rows(equations, ends[0], ends[1], &equations->workers[worker],
                                    equations->partial_products +
                                        task * stations * product_stride(layout));
}

/* One station's part of (B - Z Z') x. */
static void multiply_station(const equations *equations, size_t number)
{
    const layout *layout = &equations->layout;
    const station *station = &layout->stations[number];
    const size_t stride = product_stride(layout);
    const double *row = station_record(equations, station).gram, *x = equations->multiplicand;
    double *out = equations->station_products + number * stride;
    for (uint32_t i = 0; i < station->width; row += ++i) {
        const double own = x[station->columns[i]];
        double sum = row[i] * own;
        for (uint32_t j = 0; j < i; j++) {
            sum += row[j] * x[station->columns[j]];
            out[j] += row[j] * own;
        }
        out[i] = sum;
    }
    const uint32_t *runs = layout->station_runs.items + layout->station_runs.begin[number],
                   run_count =
                       layout->station_runs.begin[number + 1] - layout->station_runs.begin[number],
                   bands = equations->band_count;
    for (size_t k = 0; run_count && k < (bands ?: run_count); k++) {
        const double *part = equations->partial_products +
                             stride * (bands ? k * layout->station_count + number : runs[k]);
        for (uint32_t i = 0; i < station->width; i++)
            out[i] -= part[i];
    }
}

static void multiply_stations(void *context, size_t task, int worker)
{
    (void)worker;
    const equations *equations = context;
    for (size_t s = task * STATIONS_PER_TASK;
         s < MIN((task + 1) * STATIONS_PER_TASK, equations->layout.station_count); s++)
        multiply_station(equations, s);
}

void multiply_by_reduced(equations *equations, const double *x, double *out)
{
    const layout *layout = &equations->layout;
    product_begin(equations, x);
    if (equations->band_count)
        pool_run(equations->pool, equations->band_count, multiply_band, equations);
    else
        pool_run(equations->pool, layout->chunk_count, multiply_chunk, equations);
    pool_run(equations->pool, (layout->station_count + STATIONS_PER_TASK - 1) / STATIONS_PER_TASK,
             multiply_stations, equations);
    memset(out, 0, layout->column_count * sizeof *out);
    for (size_t s = 0; s < layout->station_count; s++)
        for (uint32_t i = 0; i < layout->stations[s].width; i++)
            out[layout->stations[s].columns[i]] +=
                equations->station_products[s * product_stride(layout) + i];
    team_sum(equations->team, out, layout->column_count);
    for (uint32_t c = 0; c < layout->column_count; c++)
        out[c] += equations->damping[c] * x[c];
}
