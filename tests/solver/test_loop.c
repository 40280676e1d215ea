/* The loop's stopping rules and errors, on Rosenbrock's valley with a floor under its cost. */
#include "solver/kind.h"
#include "solver/solver.h"
#include "support/check.h"

typedef struct valley {
    double floor;      /* the minimum at (1, 1) costs floor^2 / 2 */
    bool is_walled_in; /* NaN everywhere but at the start */
    double xy[2];
    block_set set;
    block_ref block;
    factor_kind kind;
    batch batch;
    problem problem;
    solver_settings settings;
    solve_report report;
    arena memory;
} valley;

static void valley_residual(const void *context, const rayfit_dual *const *blocks,
                            const double *data, rayfit_dual *r)
{
    (void)data;
    const valley *v = context;
    const rayfit_dual x = blocks[0][0], y = blocks[0][1];
    r[0] = rayfit_scale(10, rayfit_sub(y, rayfit_mul(x, x)));
    r[1] = rayfit_sub(rayfit_constant(1), x);
    r[2] = rayfit_constant(v->is_walled_in && x.value != -1.2 ? NAN : v->floor);
}

static int set_up(void **state)
{
    static valley v;
    v = (valley){1,
                 false,
                 {-1.2, 1},
                 {"xy", MANIFOLD_VECTOR, 2, 1, v.xy},
                 .kind = {"valley", 3, .on_duals = valley_residual},
                 .batch = {&v.kind, &v, &v.block, 1, .weight = 1, .count = 1},
                 .problem = {&v.set, 1, &v.batch, 1},
                 .settings = solver_defaults()};
    v.settings.backend = BACKEND_DYNAMIC;
    *state = &v;
    return 0;
}

static int tear_down(void **state)
{
    arena_release(&((valley *)*state)->memory);
    return 0;
}

static rayfit_status run(valley *v, rayfit_error *error)
{
    return solve(&v->problem, &v->settings, &v->memory, &v->report, error);
}

static void assert_stops_by(valley *v, const char *rule, bool converged)
{
    assert_ok(run(v, &error));
    assert_string_equal(v->report.termination, rule);
    assert_true(v->report.converged == converged);
    assert_true(v->report.trace[0].cost == v->report.initial_cost);
    assert_true(v->report.trace[v->report.num_iters].cost == v->report.final_cost);
    for (int i = 0; i < v->report.num_iters; i++)
        assert_true(v->report.trace[i + 1].cost < v->report.trace[i].cost);
}

static double decrease_at(const valley *v, int step)
{
    return v->report.trace[step - 1].cost - v->report.trace[step].cost;
}

TEST(stops_below_min_error)
{
    valley *v = *state;
    v->floor = 0;
    assert_stops_by(v, "min_error", true);
    assert_true(v->report.final_cost < 1e-10 &&
                v->report.trace[v->report.num_iters - 1].cost >= 1e-10);
    assert_stops_by(v, "min_error", true);
    assert_int_equal(v->report.num_iters, 0);
}

TEST(stops_at_the_first_small_absolute_decrease)
{
    valley *v = *state;
    v->settings.min_abs_decrease = 1e-3;
    assert_stops_by(v, "min_abs_decrease", true);
    for (int step = 1; step <= v->report.num_iters; step++)
        assert_true((decrease_at(v, step) < 1e-3) == (step == v->report.num_iters));
}

TEST(stops_at_the_first_small_relative_decrease)
{
    valley *v = *state;
    v->floor = 10;
    v->settings.min_rel_decrease = 1e-5;
    assert_stops_by(v, "min_rel_decrease", true);
    for (int step = 1; step <= v->report.num_iters; step++)
        assert_true((decrease_at(v, step) < 1e-5 * v->report.trace[step - 1].cost) ==
                    (step == v->report.num_iters));
}

TEST(stops_within_a_share_of_sigma)
{
    valley *v = *state;
    v->settings.within_sigmas = 0.01;
    assert_stops_by(v, "within_sigma", true);
    /* sigma is 1 here, and k sigmas from the minimum the cost is k^2 / 2 above it. */
    assert_near(v->report.final_cost, 0.5, 0.5e-4);
    assert_true(v->report.trace[v->report.num_iters - 1].cost > 0.5 + 0.5e-4);
}

TEST(stops_when_the_step_moves_nothing)
{
    valley *v = *state;
    assert_stops_by(v, "small_step", true);
    assert_near(distance(v->xy, (double[]){1, 1}, 2), 0, 1e-7);
}

TEST(stops_when_retries_run_out)
{
    valley *v = *state;
    v->is_walled_in = true;
    assert_stops_by(v, "retries_exhausted", false);
    assert_true(v->xy[0] == -1.2 && v->xy[1] == 1);
}

TEST(stops_at_max_iters)
{
    valley *v = *state;
    for (v->settings.max_iters = 0; v->settings.max_iters < 4; v->settings.max_iters += 3) {
        assert_stops_by(v, "max_iters", false);
        assert_int_equal(v->report.num_iters, v->settings.max_iters);
    }
}

TEST(fixed_damping_takes_another_path_to_the_minimum)
{
    valley *v = *state;
    assert_stops_by(v, "small_step", true);
    const double adaptive = v->report.trace[3].cost;
    memcpy(v->xy, (double[]){-1.2, 1}, sizeof v->xy);
    v->settings.fixed_damping = true;
    assert_stops_by(v, "small_step", true);
    assert_true(v->report.trace[3].cost != adaptive);
    assert_near(v->xy[0], 1, 1e-7);
}

TEST(losses_have_their_stated_values)
{
    valley *v = *state;
    const double s = 2 * (4.4 * 4.4 + 2.2 * 2.2 + 1),
                 expected[] = {s, 2 * 3 * sqrt(s) - 9, 9 * log(1 + s / 9), 3 * atan(s / 3)};
    v->settings.max_iters = 0;
    v->batch.weight = 4;
    static const double half = 0.5;
    v->batch.weights = &half;
    for (int kind = 0; kind < COUNT_OF(expected); kind++) {
        v->batch.loss = (loss){(loss_kind)kind, 3};
        assert_ok(run(v, &error));
        assert_near(v->report.initial_cost, expected[kind] / 2, 1e-13);
    }
}

static int cancel_at_two(void *context, const rayfit_progress *progress)
{
    ++*(int *)context;
    return progress->iteration == 2;
}

TEST(cancelling_leaves_the_start)
{
    valley *v = *state;
    int calls = 0;
    v->settings.progress = cancel_at_two;
    v->settings.progress_context = &calls;
    assert_fails(run(v, &error), RAYFIT_ERR_CANCELLED, "cancelled");
    assert_int_equal(calls, 3);
    assert_true(v->xy[0] == -1.2);
}

static block_shape expects_three(const void *context, int position)
{
    (void)context;
    return (block_shape){MANIFOLD_VECTOR, position == 0 ? 3 : 0};
}

#define assert_refused(change, part)                             \
    do {                                                         \
        set_up(state);                                           \
        change;                                                  \
        assert_fails(run(v, &error), RAYFIT_ERR_ARGUMENT, part); \
    } while (0)

TEST(refuses_malformed_problems)
{
    valley *v = *state;
    double seven[7] = {0, 0, 0, 2}, high[2] = {5, 5}, low[2] = {0, 0};
    const block_ref twice[2] = {{0, 0}, {0, 0}};
    assert_refused(v->set.values = NULL, "xy: no starting values");
    assert_refused(v->xy[1] = NAN, "xy: the start is not finite");
    assert_refused(v->set.manifold = MANIFOLD_POSE_LEFT, "xy: the start has 2 values and needs 7");
    assert_refused(v->set = ((block_set){"pose", MANIFOLD_POSE_RIGHT, 7, 1, seven}),
                   "pose: the start's quaternion");
    assert_refused(v->set = ((block_set){"normal", MANIFOLD_SPHERE, 3, 1, seven}),
                   "normal: the start is not of unit");
    assert_refused(v->kind.expects = expects_three, "xy has 2 values");
    assert_refused((v->kind.expects = expects_three, v->batch.block_count = 0),
                   "a block is missing");
    assert_refused((v->set.lower = low, v->set.upper = high),
                   "xy: the start is outside its bounds");
    assert_refused((v->set.lower = high, v->set.upper = low), "xy: a lower bound is above");
    assert_refused(v->batch.loss = ((loss){LOSS_HUBER, 0}),
                   "batch 0 (valley): the loss scale is 0");
    assert_refused(v->batch.weight = -1, "weight");
    assert_refused(v->block.index = 1, "no xy 1");
    assert_refused((v->batch.blocks = twice, v->batch.block_count = 2), "xy is named twice");
    assert_refused(v->batch.count = 0, "no residuals");
    assert_refused(v->kind.on_duals = NULL, "(valley) does not run on the dynamic backend");
    assert_refused(v->settings.linear_solver = LINEAR_SCHUR_PCG,
                   "schur-pcg needs blocks to eliminate");
    set_up(state);
    v->floor = INFINITY;
    assert_fails(run(v, &error), RAYFIT_ERR_DATA,
                 "xy: the valley residual is not finite at the start");
}

#define VALLEY(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

RUN_TESTS(VALLEY(stops_below_min_error), VALLEY(stops_at_the_first_small_absolute_decrease),
          VALLEY(stops_at_the_first_small_relative_decrease), VALLEY(stops_within_a_share_of_sigma),
          VALLEY(stops_when_the_step_moves_nothing), VALLEY(stops_when_retries_run_out),
          VALLEY(stops_at_max_iters), VALLEY(fixed_damping_takes_another_path_to_the_minimum),
          VALLEY(losses_have_their_stated_values), VALLEY(cancelling_leaves_the_start),
          VALLEY(refuses_malformed_problems))
