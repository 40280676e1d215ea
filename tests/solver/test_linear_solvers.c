/* Every route to a step must give the same step. */
#include "solver/internal.h"
#include "support/bundle.h"

static const scene_recipe medium = {7, 40, 1500, 7001, 2, 0.5, 0};

static double disagreement(const bundle_case *test, solver_settings first, solver_settings second)
{
    bundle_run a = bundle_solve(test, &first), b = bundle_solve(test, &second);
    const double share = bundle_disagreement(&a, &b);
    arena_release(&a.memory);
    arena_release(&b.memory);
    return share;
}

TEST(textbook_scene_has_its_stated_size)
{
    const solver_settings settings = steps_with(1, LINEAR_AUTO);
    bundle_run run = bundle_solve(&(bundle_case){TEXTBOOK_SCENE, .known_lens = true}, &settings);
    assert_int_equal(run.report.unknowns, 120);
    assert_int_equal(run.report.residuals, 222);
    arena_release(&run.memory);
}

TEST(schur_step_equals_dense_step)
{
    const bundle_case textbook = {TEXTBOOK_SCENE, .known_lens = true};
    /* One system in several elimination orders: only rounding may differ. */
    for (linear_solver other = LINEAR_SPARSE; other <= LINEAR_SCHUR_SPARSE; other++)
        assert_near(disagreement(&textbook, steps_with(1, LINEAR_DENSE), steps_with(1, other)), 0,
                    1e-11);
}

TEST(elimination_takes_any_station)
{
    static const char *const models[] = {NULL, "pinhole", "radial2", "opencv4", "opencv5"};
    for (int variant = 0; variant < 30; variant++) {
        const bundle_case test = {{3, 9, 60, 251, 1.5, 0.5, 0},
                                  .shared_lens = variant % 3,
                                  .repeats = variant & 1,
                                  .model = models[variant / 6]};
        /* Free lenses make the system worse conditioned than the textbook's. */
        for (linear_solver other = LINEAR_SPARSE; other <= LINEAR_SCHUR_SPARSE; other++)
            assert_near(disagreement(&test, steps_with(1, LINEAR_DENSE), steps_with(1, other)), 0,
                        1e-9);
    }
}

TEST(single_precision_step_is_near_the_double_one)
{
    static const char *const models[] = {NULL, "pinhole", "opencv4", "opencv5"};
    for (int variant = 0; variant < 13; variant++) {
        const bundle_case test = {medium, .known_lens = variant == 12, .shared_lens = variant % 3,
                                  .repeats = true, .model = models[variant / 3 % 4]};
        solver_settings single = steps_with(1, LINEAR_SCHUR_DENSE);
        single.double_only = false;
        /* Rounding of 1e-7 on a condition number of 1 / lambda = 1e4. */
        const double share = disagreement(&test, steps_with(1, LINEAR_SCHUR_DENSE), single);
        assert_true(share > 0);
        assert_near(share, 0, 1e-2);
    }
}

TEST(all_solvers_reach_one_minimum)
{
    for (int shared = 0; shared < 3; shared++) {
        const bundle_case test = {medium, .shared_lens = shared, .repeats = true};
        solver_settings settings = steps_with(100, LINEAR_SCHUR_DENSE);
        settings.settled_decrease = 1e-8;
        bundle_run reference = bundle_solve(&test, &settings);
        /* Half the squared noise for each residual that is not used up by an unknown. */
        const double floor =
            0.125 * (double)(reference.report.residuals - reference.report.unknowns);
        assert_near(reference.report.final_cost, floor, 0.1 * floor);
        settings.double_only = false;
        for (settings.linear_solver = LINEAR_SPARSE;
             settings.linear_solver <= LINEAR_SCHUR_PCG_EXPLICIT; settings.linear_solver++) {
            bundle_run run = bundle_solve(&test, &settings);
            assert_true(run.report.converged);
            assert_string_equal(run.report.linear_solver,
                                linear_solver_names[settings.linear_solver]);
            assert_near(run.report.final_cost, reference.report.final_cost, 1e-6 * floor);
            arena_release(&run.memory);
        }
        arena_release(&reference.memory);
    }
}

/* Enough for several waves, and for a coarse level. */
static const scene_recipe large = {7, 70, 14000, 60001, 2, 0.5, 0};

TEST(streaming_changes_no_exact_step)
{
    for (int variant = 0; variant < 4; variant++) {
        const bundle_case test = {large,
                                  {variant % 2 ? LOSS_HUBER : LOSS_NONE, 2},
                                  .shared_lens = variant % 3,
                                  .repeats = true,
                                  .model = variant == 1 ? "opencv5" : NULL};
        solver_settings kept = steps_with(1, LINEAR_SCHUR_SPARSE);
        kept.backend = variant == 3 ? BACKEND_DYNAMIC : BACKEND_STATIC;
        solver_settings streamed = kept;
        streamed.streamed_from = 0;
        /* The points come in another order, so only rounding differs. */
        assert_near(disagreement(&test, kept, streamed), 0, 1e-8);
    }
}

TEST(two_level_pcg_reaches_the_exact_minimum)
{
    for (int shared = 0; shared < 2; shared++) {
        const bundle_case test = {large, .shared_lens = shared, .repeats = true};
        solver_settings settings = steps_with(50, LINEAR_SCHUR_DENSE);
        settings.settled_decrease = 1e-7;
        settings.double_only = false;
        bundle_run exact = bundle_solve(&test, &settings);
        settings.streamed_from = 0;
        for (settings.linear_solver = LINEAR_SCHUR_PCG;
             settings.linear_solver <= LINEAR_SCHUR_PCG_EXPLICIT; settings.linear_solver++) {
            bundle_run run = bundle_solve(&test, &settings);
            assert_near(run.report.final_cost, exact.report.final_cost,
                        1e-6 * exact.report.final_cost);
            arena_release(&run.memory);
        }
        arena_release(&exact.memory);
    }
}

/* Implicit PCG begins with loose steps, and explicit PCG does not. */
static rayfit_status tighten(void *context, solver *solver, const solve_report *so_far,
                             rayfit_error *error)
{
    (void)context, (void)so_far, (void)error;
    solver->equations.loose_pcg = false;
    return RAYFIT_OK;
}

TEST(all_forms_of_the_product_give_one_pcg_step)
{
    for (int variant = 0; variant < 6; variant++) {
        const bundle_case test = {{7, 40, 12000, 50001, 2, 0.5, 0.01},
                                  {variant % 2 ? LOSS_HUBER : LOSS_NONE, 2},
                                  .known_lens = variant == 1,
                                  .shared_lens = variant == 2 || variant == 3,
                                  .repeats = true,
                                  .model = variant == 4 ? "opencv5" : NULL};
        solver_settings kept = steps_with(1, LINEAR_SCHUR_PCG);
        kept.after_step = tighten;
        kept.backend = variant == 5 ? BACKEND_DYNAMIC : BACKEND_STATIC;
        solver_settings streamed = kept, formed = kept;
        streamed.streamed_from = formed.streamed_from = 0;
        formed.linear_solver = LINEAR_SCHUR_PCG_EXPLICIT;
        /* The same iterations, whose rounding PCG magnifies. A shared lens has a preconditioner
         * that depends on how S is held. */
        assert_near(disagreement(&test, kept, streamed), 0, 1e-6);
        if (!test.shared_lens) assert_near(disagreement(&test, kept, formed), 0, 1e-6);
    }
}

TEST(vector_kernels_equal_portable_ones)
{
    if (isa_fastest() == ISA_PORTABLE) {
        print_message("skipped: this processor runs only the portable kernels\n");
        skip();
    }
    /* Every remainder of points and of observations against the four lanes, under each loss. */
    for (uint32_t extra = 0; extra < 16; extra++) {
        const bundle_case test = {{extra, 5, 100 + extra % 4, 400 + 3 * extra, 1, 0.5, 0.05},
                                  {(loss_kind)(extra / 4), 3},
                                  .known_lens = extra % 3};
        solver_settings portable = steps_with(2, LINEAR_AUTO);
        portable.isa = ISA_PORTABLE;
        /* Fused multiply-adds round differently. */
        assert_near(disagreement(&test, steps_with(2, LINEAR_AUTO), portable), 0, 1e-9);
    }
    solver_settings fast = steps_with(1, LINEAR_AUTO);
    fast.double_only = false;
    solver_settings portable = fast;
    portable.isa = ISA_PORTABLE;
    assert_near(disagreement(&(bundle_case){medium}, fast, portable), 0, 1e-2);
}

TEST(threads_change_no_bit)
{
    for (int variant = 0; variant < 9; variant++) {
        const bundle_case test = {medium, {LOSS_HUBER, 1}, .shared_lens = variant % 3};
        solver_settings settings = steps_with(3, (linear_solver)(LINEAR_SPARSE + variant / 2 % 4));
        settings.double_only = false;
        settings.backend = variant == 8 ? BACKEND_DYNAMIC : BACKEND_STATIC;
        bundle_run alone = bundle_solve(&test, &settings);
        for (int threads = 2; threads <= 5; threads += 3) {
            settings.pool = pool_create(threads);
            assert_int_equal(pool_size(settings.pool), threads);
            bundle_run run = bundle_solve(&test, &settings);
            assert_memory_equal(run.end, alone.end, run.count * sizeof(double));
            assert_true(run.report.final_cost == alone.report.final_cost);
            pool_destroy(settings.pool);
            arena_release(&run.memory);
        }
        arena_release(&alone.memory);
    }
}

TEST(backends_take_the_same_step_without_a_loss)
{
    solver_settings dynamic = steps_with(1, LINEAR_AUTO);
    dynamic.backend = BACKEND_DYNAMIC;
    assert_near(disagreement(&(bundle_case){TEXTBOOK_SCENE}, steps_with(1, LINEAR_AUTO), dynamic),
                0, 1e-10);
}

TEST(backends_reach_one_minimum_under_each_loss)
{
    /* Scales at which the cost has one minimum near the start. */
    static const loss losses[] = {{LOSS_HUBER, 1}, {LOSS_CAUCHY, 2}, {LOSS_ARCTAN, 400}};
    for (int i = 0; i < COUNT_OF(losses); i++) {
        const bundle_case test = {{5, 12, 60, 600, 1.5, 0.5, 0.02}, losses[i], .known_lens = true};
        solver_settings settings = steps_with(500, LINEAR_AUTO);
        settings.settled_decrease = 1e-12;
        bundle_run reweighted = bundle_solve(&test, &settings);
        settings.backend = BACKEND_DYNAMIC;
        bundle_run corrected = bundle_solve(&test, &settings);
        assert_near(corrected.report.initial_cost, reweighted.report.initial_cost,
                    1e-12 * reweighted.report.initial_cost);
        assert_true(corrected.report.num_iters <= reweighted.report.num_iters);
        assert_near(corrected.report.final_cost, reweighted.report.final_cost,
                    1e-8 * reweighted.report.final_cost);
        arena_release(&reweighted.memory);
        arena_release(&corrected.memory);
    }
}

RUN_TESTS(CASE(textbook_scene_has_its_stated_size), CASE(schur_step_equals_dense_step),
          CASE(elimination_takes_any_station), CASE(single_precision_step_is_near_the_double_one),
          CASE(all_solvers_reach_one_minimum), CASE(streaming_changes_no_exact_step),
          CASE(two_level_pcg_reaches_the_exact_minimum),
          CASE(all_forms_of_the_product_give_one_pcg_step),
          CASE(vector_kernels_equal_portable_ones), CASE(threads_change_no_bit),
          CASE(backends_take_the_same_step_without_a_loss),
          CASE(backends_reach_one_minimum_under_each_loss))
