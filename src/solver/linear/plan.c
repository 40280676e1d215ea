#include "solver/linear/plan.h"

#include "solver/linear/pairs.h"
#include "solver/linear/schur.h"

/* Nanoseconds on two AVX2 cores. Only their ratios matter. */
#define NS_PER_FACTOR 35.0
#define NS_PER_PAIR_ENTRY 0.03     /* one multiplication in Z Z' */
#define NS_PER_MULTIPLICATION 0.03 /* in a Cholesky factorisation */
#define NS_PER_LINK_ENTRY 0.2      /* one entry of Z in a PCG iteration */
#define NS_PER_STREAMED_ENTRY 0.4  /* the same where Z is not kept */
#define NS_PER_BLOCK_ENTRY 0.15    /* one entry of an explicit S in a PCG iteration */
#define NS_PER_COARSE_LINK 10.0

/* Loose steps need more iterations and can end in a worse minimum. */
#define WORTH_OF_AN_EXACT_STEP 1.5
#define TWO_LEVEL_ITERATIONS 12

/* In a large problem, a solver that adds more memory than both of these must be twice as fast. */
#define LEAN_SHARE 0.125
#define LEAN_BYTES 16e6

/* Up to this many stations, finding the zero blocks of Z Z' costs more than it saves. */
enum { FEW_STATIONS = 128 };

/* Times are those of all ranks together, so that a team chooses as one process would. */
typedef struct workload {
    double common_time, pairs_time, implicit_time, links;
    double fixed_bytes, pairs; /* the most of any rank */
} workload;

typedef struct planner {
    equations *equations;
    const layout *layout;
    const solver_settings *settings;
    workload load;
    arena scratch;
    node_graph graph;
    elimination_tree tree;
} planner;

static double entry_bytes(const equations *equations)
{
    return equations->single_precision ? sizeof(float) : sizeof(double);
}

/* What every linear solver needs: the layout, two states, each block's records, and a wave. */
static double fixed_bytes(const equations *equations, const arena *arena)
{
    const layout *layout = &equations->layout;
    const int size = layout->eliminated_size;
    size_t packs = 0;
    for (uint32_t c = 0; c < layout->chunk_count; c++)
        packs = MAX(packs, layout->chunks[c].packs);
    /* The scratch of two threads, since the choice may not depend on their number. */
    const double scratch = 2.0 * sizeof(lanes) * (double)packs * size * layout->station_width +
                           sizeof(double) * (double)layout->station_width *
                               (layout->run_count + 50.0 * layout->station_count);
    return (double)arena->total + scratch +
           sizeof(double) * (2.0 * (double)layout->state_size + (double)layout->run_records_size +
                             (double)layout->station_records_size +
                             (double)layout->eliminated_count * (block_record_size(size) + size)) +
           (1 + layout->streams) * entry_bytes(equations) * layout->wave_links *
               link_size(layout->station_width, size, LANES);
}

static workload measure_load(const equations *equations, double held_bytes, const arena *arena)
{
    const layout *layout = &equations->layout;
    double products = 0;
    for (uint32_t b = 0; b < layout->eliminated_count; b++)
        products += (double)triangle(layout->link_begin[b + 1] - layout->link_begin[b]);
    const double entries = (double)layout->station_width * layout->eliminated_size,
                 links = layout_links(layout);
    workload out = {NS_PER_FACTOR * (double)layout->residuals / 2,
                    NS_PER_PAIR_ENTRY * products * entries * layout->station_width,
                    (layout->streams ? NS_PER_STREAMED_ENTRY : NS_PER_LINK_ENTRY) * entries * links,
                    links};
    team_sum(equations->team, (double *)&out, sizeof out / sizeof(double));
    out.fixed_bytes = team_most(equations->team, held_bytes + fixed_bytes(equations, arena));
    return out;
}

static double dense_multiplications(const layout *layout)
{
    return pow(layout->column_count, 3) / 6;
}

/* Every rank repeats a factorisation, which matters once it takes some time. */
static double factor_time(const planner *self, double multiplications)
{
    const double once = NS_PER_MULTIPLICATION * multiplications;
    return once > 2e7 ? once * team_size(self->equations->team) : once;
}

/* With this many blocks of Z Z', and of a factor, which may have to turn to double precision. */
static double bytes_with(const planner *self, double pairs, double factor_entries)
{
    const double width = self->layout->station_width;
    return self->load.fixed_bytes + sizeof(double) * 1.2 * factor_entries +
           (factor_entries > 0 ? sizeof(double) : entry_bytes(self->equations)) * pairs * width *
               width;
}

/* Whether a dense factorisation is too cheap for anything to beat by much. */
static bool dense_is_cheap(const planner *self)
{
    const workload *load = &self->load;
    return factor_time(self, dense_multiplications(self->layout)) <
               1e5 + (load->common_time + load->pairs_time) / 2 &&
           load->pairs_time < 40 * load->implicit_time + 1e7 &&
           bytes_with(self, (double)triangle(self->layout->station_count),
                      pow(self->layout->column_count, 2) / 2) <= self->settings->memory_limit;
}

/* A direct solver has a larger `allowance`, since its bytes are those of the worst case. */
static double price(const planner *self, double time, double bytes, double allowance)
{
    const double fixed = self->load.fixed_bytes;
    const bool is_lean =
        !self->layout->streams || bytes - fixed <= fmax(LEAN_SHARE * fixed, LEAN_BYTES) * allowance;
    return bytes > self->settings->memory_limit
               ? INFINITY
               : (self->load.common_time + time) * (is_lean ? 1 : 2);
}

static double pcg_price(const planner *self, bool is_explicit, double iterations)
{
    const workload *load = &self->load;
    const double width = self->layout->station_width,
                 pairs = is_explicit ? load->pairs : self->layout->station_count,
                 pass = is_explicit ? NS_PER_BLOCK_ENTRY * pairs * width * width *
                                          team_size(self->equations->team)
                                    : load->implicit_time;
    return WORTH_OF_AN_EXACT_STEP * price(self,
                                          is_explicit * load->pairs_time +
                                              NS_PER_COARSE_LINK * load->links + iterations * pass,
                                          bytes_with(self, pairs, 0), 1);
}

static void find_pairs(planner *self, pair_rule rule, arena *arena)
{
    buckets *pairs = &self->equations->pairs;
    *pairs = list_pairs(self->layout, rule, self->equations->pool, arena);
    self->load.pairs = team_most(self->equations->team,
                                 arena->failed ? 0 : pairs->begin[self->layout->station_count]);
    self->scratch.failed |= arena->failed;
}

static void analyse_sparse(planner *self)
{
    self->graph =
        sparse_graph(self->layout, &self->equations->pairs, self->equations->team, &self->scratch);
    if (!self->scratch.failed)
        cholesky_analyze(&self->tree, &self->graph, ORDER_FOR_FILL, &self->scratch);
}

/* Leaves the pairs and the tree that it needed. */
static linear_solver choose(planner *self, arena *arena)
{
    const layout *layout = self->layout;
    const bool eliminates = layout->eliminated_count > 0,
               may_iterate = eliminates && !self->settings->direct_only,
               has_coarse = coarse_level_applies(layout);
    /* Listing the pairs of a densely connected scene can cost more than solving it. */
    if (may_iterate && has_coarse) {
        self->load.pairs = team_most(self->equations->team, estimate_pairs(layout, &self->scratch));
        if (pcg_price(self, false, TWO_LEVEL_ITERATIONS) <
            pcg_price(self, true, 0) / (self->layout->streams ? 1 : WORTH_OF_AN_EXACT_STEP))
            return LINEAR_SCHUR_PCG;
    }
    find_pairs(self, PAIRS_LINKED, arena);
    analyse_sparse(self);
    if (self->scratch.failed) return LINEAR_SPARSE;
    const bool dense = dense_multiplications(layout) < 1.1 * self->tree.multiplications &&
                       layout->column_count <= DENSE_COLUMN_LIMIT;
    if (!eliminates) return dense ? LINEAR_DENSE : LINEAR_SPARSE;
    /* With one level, information travels one hop in each iteration. */
    const double hops =
                     has_coarse
                         ? 0
                         : team_most(self->equations->team,
                                     hops_across(layout, &self->equations->pairs, &self->scratch)),
                 iterations = has_coarse ? TWO_LEVEL_ITERATIONS : MIN(20 + hops * hops / 2, 500),
                 implicit = pcg_price(self, false, iterations),
                 formed = pcg_price(self, true, iterations),
                 direct = price(
                     self, self->load.pairs_time + factor_time(self, self->tree.multiplications),
                     bytes_with(self, self->load.pairs, self->tree.entries), 3);
    if (!may_iterate || direct < fmin(implicit, formed))
        return dense ? LINEAR_SCHUR_DENSE : LINEAR_SCHUR_SPARSE;
    return formed < implicit ? LINEAR_SCHUR_PCG_EXPLICIT : LINEAR_SCHUR_PCG;
}

rayfit_status check_memory(double bytes, const solver_settings *settings, rayfit_error *error)
{
    if (bytes <= settings->memory_limit) return RAYFIT_OK;
    return FAIL(error, RAYFIT_ERR_MEMORY,
                "the solve needs at least %.0f MB of memory%s, and the limit is %.0f MB",
                ceil(bytes / 1e6), settings->team ? " on a rank" : "",
                settings->memory_limit / 1e6);
}

static rayfit_status plan(planner *self, arena *arena, rayfit_error *error)
{
    const layout *layout = self->layout;
    linear_solver chosen = self->settings->linear_solver;
    if (chosen == LINEAR_AUTO && (self->settings->dense_only || dense_is_cheap(self)))
        chosen = layout->eliminated_count ? LINEAR_SCHUR_DENSE : LINEAR_DENSE;
    if (chosen == LINEAR_AUTO) chosen = choose(self, arena);
    const bool dense = chosen == LINEAR_DENSE || chosen == LINEAR_SCHUR_DENSE,
               iterates = chosen >= LINEAR_SCHUR_PCG;
    if (dense && layout->column_count > DENSE_COLUMN_LIMIT)
        return FAIL(error, RAYFIT_ERR_ARGUMENT,
                    "linear solver %s takes at most %d unknowns, and this problem has %u; use auto",
                    linear_solver_names[chosen], DENSE_COLUMN_LIMIT, layout->column_count);
    if (chosen == LINEAR_SCHUR_PCG)
        find_pairs(self, PAIRS_DIAGONAL, arena);
    else if (!self->equations->pairs.begin)
        find_pairs(self,
                   chosen == LINEAR_SCHUR_DENSE && layout->station_count <= FEW_STATIONS
                       ? PAIRS_ALL
                       : PAIRS_LINKED,
                   arena);
    if (dense || iterates) {
        self->graph = plain_graph(layout, dense, &self->scratch);
        if (!self->scratch.failed)
            cholesky_analyze(&self->tree, &self->graph, ORDER_AS_GIVEN, &self->scratch);
    } else if (!self->tree.graph) {
        analyse_sparse(self);
    }
    if (self->scratch.failed) return FAIL_MEMORY(error);
    self->equations->linear_solver = chosen;
    self->equations->predicted_bytes =
        bytes_with(self, self->load.pairs, iterates ? 0 : self->tree.entries);
    TRY(check_memory(self->equations->predicted_bytes, self->settings, error));
    cholesky_prepare(&self->equations->factor, &self->tree, arena);
    return arena->failed ? FAIL_MEMORY(error) : RAYFIT_OK;
}

rayfit_status plan_linear_solver(equations *equations, const solver_settings *settings,
                                 arena *arena, rayfit_error *error)
{
    if (settings->linear_solver >= LINEAR_SCHUR_DENSE && equations->layout.eliminated_count == 0)
        return FAIL(error, RAYFIT_ERR_ARGUMENT,
                    "linear solver %s needs blocks to eliminate, and this problem has none",
                    linear_solver_names[settings->linear_solver]);
    planner self = {equations, &equations->layout, settings,
                    measure_load(equations, settings->held_bytes, arena)};
    TRY(check_memory(self.load.fixed_bytes, settings, error));
    const rayfit_status status = plan(&self, arena, error);
    arena_release(&self.scratch);
    return status;
}
