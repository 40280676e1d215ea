/* Everything that the equations allocate. */
#include "solver/linear/plan.h"
#include "solver/linear/schur.h"

/* Below this many observations, single precision would save too little to be worth its rounding. */
enum { SINGLE_PRECISION_LINKS = 5000 };

/* A buffer must hold either precision: floats come 8 to a vector, and doubles 4. Pages that single
 * precision leaves alone cost nothing. */
#define EITHER_PRECISION(size, ...) \
    MAX((size_t)size(__VA_ARGS__, 8) * sizeof(float), (size_t)size(__VA_ARGS__, 4) * sizeof(double))

static void init_workers(equations *equations, backend backend, arena *arena)
{
    const layout *layout = &equations->layout;
    const int width = layout->station_width, size = layout->eliminated_size;
    size_t blocks = 0, packs = 0, pairs = 0;
    for (uint32_t c = 0; c < layout->chunk_count; c++) {
        blocks = MAX(blocks, layout->chunks[c].blocks);
        packs = MAX(packs, layout->chunks[c].packs);
    }
    for (uint32_t s = 0; s < layout->station_count; s++)
        pairs = MAX(pairs, equations->pairs.begin[s + 1] - equations->pairs.begin[s]);
    const size_t spread = is_iterative(equations) ? layout->station_count : 0;

    equations->workers = NEW(arena, worker, pool_size(equations->pool));
    for (int i = 0; i < pool_size(equations->pool) && !arena->failed; i++) {
        worker *worker = &equations->workers[i];
        evaluator_init(&worker->evaluator, layout, backend, arena);
        worker->sums.blocks = NEW(arena, double, blocks *block_sums_size(size));
        worker->sums.couplings =
            NEW(arena, lanes, packs * MAX((size_t)size * width, worker->evaluator.room_per_pack));
        worker->block_products = NEW(arena, double, blocks *block_product_stride(layout));
        worker->link_scratch =
            NEW(arena, lanes, width + link_size(width, size, 8) + link_size(width, size, 4));
        worker->sums_scratch = NEW(arena, char,
                                   MAX(pairs * EITHER_PRECISION(pair_sum_size, width),
                                       spread * EITHER_PRECISION(link_column_stride, width)));
        worker->sums_of_station = NEW(arena, void *, layout->station_count);
        worker->local_cluster = NEW(arena, uint8_t, spread);
    }
}

static void prepare_pcg(equations *equations, arena *arena)
{
    enum { MOST_BANDS = 32, PAIRS_PER_SUM = 4 };
    const layout *layout = &equations->layout;
    const size_t stations = layout->station_count, stride = product_stride(layout);
    /* Each band has a sum for every station. */
    if (equations->linear_solver == LINEAR_SCHUR_PCG_EXPLICIT)
        equations->band_count =
            MIN(2 + equations->pairs.begin[stations] / (2 * PAIRS_PER_SUM * stations + 1) * 2,
                MOST_BANDS);
    equations->partial_products =
        NEW(arena, double, stride *(equations->band_count * stations ?: layout->run_count));
    equations->station_products = NEW(arena, double, stations *stride);
    equations->pcg_vectors = NEW(arena, double, (size_t)4 * layout->column_count);
    if (coarse_level_applies(layout)) coarse_level_init(equations, arena);
}

static void allocate(equations *equations, arena *arena)
{
    const layout *layout = &equations->layout;
    const int width = layout->station_width, size = layout->eliminated_size;
    const size_t column_bytes = EITHER_PRECISION(link_column_stride, width);
    equations->chunk_results = NEW(arena, chunk_result, layout->chunk_count);
    equations->state = NEW(arena, double, layout->state_size);
    equations->trial = NEW(arena, double, layout->state_size);
    equations->blocked = NEW(arena, bool, layout->state_size);
    equations->turns = NEW(arena, atomic_uint, layout->station_count);
    equations->station_records = NEW(arena, double, layout->station_records_size);
    equations->block_records =
        NEW(arena, double, (size_t)layout->eliminated_count *block_record_size(size));
    equations->block_scales = NEW(arena, double, (size_t)layout->eliminated_count *size);
    equations->gradient = NEW(arena, double, (size_t)3 * layout->column_count);
    if (arena->failed) return;
    equations->diagonal = equations->gradient + layout->column_count;
    equations->right = equations->diagonal + layout->column_count;
    double **vectors[] = {&equations->scales, &equations->damping, &equations->step,
                          &equations->taken};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = NEW(arena, double, layout->column_count);
    equations->held = NEW(arena, bool, layout->column_count);
    equations->station_vector =
        arena_array(arena, layout->eliminated_count ? layout->station_count : 0, column_bytes);
    if (is_iterative(equations)) prepare_pcg(equations, arena);
    equations->pair_blocks =
        NEW(arena, double, (size_t)equations->pairs.begin[layout->station_count] * width * width);
    for (int i = 0; i < pool_size(equations->pool) && !arena->failed; i++) {
        worker *worker = &equations->workers[i];
        const bool has_own = i == 0 || layout->streams;
        worker->run_records =
            has_own ? NEW(arena, double, layout->run_records_size) : equations->run_records;
        worker->links = has_own ? arena_array(arena, layout->wave_links,
                                              EITHER_PRECISION(link_size, width, size))
                                : equations->links;
        equations->run_records = equations->workers[0].run_records;
        equations->links = equations->workers[0].links;
    }
}

/* Of a factor with a block of its own: the least that it and its block take, and about all that it
 * needs if Z is kept. */
enum { LEAST_LINK_BYTES = 44, LEAST_BLOCK_BYTES = 184, KEPT_LINK_BYTES = 450 };

/* The layout comes before the linear solver is planned, so it is allowed for by the counts alone.
 */
static rayfit_status lay_out(equations *equations, const problem *problem,
                             const solver_settings *settings, arena *arena, rayfit_error *error)
{
    size_t linked = 0, other_bytes = 0;
    for (const batch *batch = problem->batches; batch < problem->batches + problem->batch_count;
         batch++) {
        linked += batch->own ? batch->count : 0;
        other_bytes += (batch->own ? 0 : (size_t)48 * batch->count) + 2048;
    }
    double least = settings->held_bytes + LEAST_LINK_BYTES * (double)linked;
    for (uint32_t s = 0; s < problem->set_count; s++)
        least +=
            problem->sets[s].eliminate ? (double)LEAST_BLOCK_BYTES * problem->sets[s].count : 0;
    TRY(check_memory(team_most(settings->team, least), settings, error));
    const linear_solver wanted = settings->linear_solver;
    const layout_wishes wishes = {
        wanted != LINEAR_DENSE && wanted != LINEAR_SPARSE,
        !settings->direct_only &&
            (team_count(settings->team, linked) >= settings->streamed_from ||
             team_any(settings->team, settings->held_bytes + KEPT_LINK_BYTES * (double)linked >
                                          settings->memory_limit)),
        settings->team != NULL};
    /* It need only be near, since the arena grows. */
    arena->is_frugal = wishes.stream;
    if (!wishes.stream) arena_expect(arena, other_bytes + linked * KEPT_LINK_BYTES);
    layout_build(&equations->layout, problem, wishes, settings->pool, arena);
    return arena->failed ? FAIL_MEMORY(error) : RAYFIT_OK;
}

rayfit_status equations_init(equations *equations, const problem *problem,
                             const solver_settings *settings, arena *arena, rayfit_error *error)
{
    *equations = (struct equations){.team = settings->team,
                                    .pool = settings->pool,
                                    .isa = settings->isa,
                                    .curvature_floor = 1,
                                    .lost_column = NO_COLUMN,
                                    .backend = ISA_PICK(backend_kernels, settings->isa)};
    TRY(lay_out(equations, problem, settings, arena, error));
    const layout *layout = &equations->layout;

    equations->size = (solver_size){
        team_count(settings->team, layout->residuals),
        team_count(settings->team, layout->unknowns - layout->column_count) + layout->column_count};
    equations->single_precision =
        team_count(settings->team, layout_links(layout)) >= SINGLE_PRECISION_LINKS &&
        !settings->double_only && settings->backend == BACKEND_STATIC && layout->links_each_factor;
    TRY(plan_linear_solver(equations, settings, arena, error));
    /* With S formed, iterations cost too little to spare. */
    equations->loose_pcg = equations->linear_solver == LINEAR_SCHUR_PCG;
    init_workers(equations, settings->backend, arena);
    allocate(equations, arena);
    return arena->failed ? FAIL_MEMORY(error) : team_status(settings->team, error);
}

void equations_release(equations *equations)
{
    for (int i = 0; equations->workers && i < pool_size(equations->pool); i++)
        arena_release(&equations->workers[i].evaluator.store.memory);
}

bool equations_lack_memory(const equations *equations)
{
    bool has_failed = false;
    for (int i = 0; i < pool_size(equations->pool); i++)
        has_failed |= equations->workers[i].evaluator.store.memory.failed;
    return has_failed;
}
