#include "base/random.h"
#include "factors/pose_prior.h"
#include "factors/relative_pose.h"
#include "factors/reprojection.h"
#include "factors/scene_prior.h"
#include "factors/stripe.h"
#include "support/jacobian.h"

static pose random_pose(random_source *random)
{
    double twist[TWIST_SIZE];
    random_uniform3(random, 0.15, twist);
    random_uniform3(random, 0.1, twist + 3);
    return pose_exp(twist);
}

static test_block pose_block(random_source *random, manifold side)
{
    test_block block = {side, POSE_SIZE};
    const pose value = random_pose(random);
    memcpy(block.values, &value, sizeof value);
    return block;
}

static test_block lens_block(random_source *random, lens_type lens)
{
    test_block block = {MANIFOLD_VECTOR, lens_size(lens)};
    for (int i = 0; i < block.size; i++)
        block.values[i] = i < (int)lens_descriptions[lens.model].focal
                              ? random_uniform(random, 400, 900)
                              : random_uniform(random, -0.1, 0.1);
    return block;
}

/* Up to four links, each constant or not, inverted or not, and a pose perturbed on either side or a
 * pair of vectors. Returns
 * the number of blocks. */
static int random_chain(random_source *random, pose_chain *chain, pose *constants,
                        test_block *blocks)
{
    int count = 0;
    chain->count = 1 + (int)random_index(random, 4);
    for (int i = 0; i < chain->count; i++) {
        constants[i] = random_pose(random);
        chain->links[i] =
            (chain_link){random_index(random, 4) ? NULL : &constants[i], random_index(random, 2)};
        if (chain->links[i].constant) continue;
        const manifold side = (manifold)random_index(random, 3);
        blocks[count] = pose_block(random, side);
        chain->links[i].as_vectors = side == MANIFOLD_VECTOR;
        if (side == MANIFOLD_VECTOR) {
            blocks[count].size = TWIST_SIZE;
            pose_to_vectors(random_index(random, 4) ? constants[i] : POSE_IDENTITY,
                            blocks[count].values);
        }
        count++;
    }
    return count;
}

static lens_type lens_for(uint64_t seed)
{
    const lens_description *model = &lens_descriptions[seed % LENS_MODEL_COUNT];
    return (lens_type){(lens_model)(seed % LENS_MODEL_COUNT),
                       seed / LENS_MODEL_COUNT % 2 &&
                           CAN_TILT(seed % LENS_MODEL_COUNT, model->projection)};
}

TEST(stripe_jacobians)
{
    for (uint64_t seed = 0; seed < 1200; seed++) {
        random_source random = {seed};
        stripe context = {lens_for(seed), .measure = (stripe_measure)(seed % 3)};
        const lens_description *model = lens_describe(context.lens);
        if (!CAN_CALIBRATE(context.lens.model) ||
            (model->projection != PERSPECTIVE && context.measure == STRIPE_PIXELS))
            continue;
        pose constants[CHAIN_LIMIT];
        test_block blocks[3 + CHAIN_LIMIT] = {lens_block(&random, context.lens),
                                              {MANIFOLD_SPHERE, 3, {0.8, 0.36, 0.48}},
                                              {MANIFOLD_VECTOR, 1, {-0.7}}};
        const int count = 3 + random_chain(&random, &context.chain, constants, blocks + 3);
        check_jacobian(&stripe_factor, &context, blocks, count, false,
                       (double[]){blocks[0].values[CX] - 130, blocks[0].values[CY] + 90, 2});
    }
}

TEST(prior_jacobians)
{
    random_source random = {1};
    const test_block block = pose_block(&random, MANIFOLD_POSE_RIGHT);
    check_jacobian(&pose_prior_factor, &(pose_prior){30, 700}, &block, 1, false, NULL);
}

TEST(fisheye_jacobians_on_the_axis_and_behind)
{
    random_source random = {1};
    const reprojection context = {{LENS_FISHEYE}, {.count = 1}};
    const test_block blocks[2] = {lens_block(&random, context.lens),
                                  {MANIFOLD_POSE_RIGHT, POSE_SIZE, {0, 0, 0, 1}}};
    check_jacobian(&corner_reprojection, &context, blocks, 2, false, (double[]){0, 0, 2, 600, 400});
    check_jacobian(&corner_reprojection, &context, blocks, 2, false,
                   (double[]){1, 0.5, -0.2, 600, 400});
}

TEST(corner_jacobians)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        random_source random = {seed};
        reprojection context = {lens_for(seed)};
        if (context.lens.model == LENS_EQUIRECTANGULAR) continue; /* no board is seen through it */
        pose constants[CHAIN_LIMIT];
        test_block blocks[1 + CHAIN_LIMIT] = {lens_block(&random, context.lens)};
        const int count = 1 + random_chain(&random, &context.chain, constants, blocks + 1);
        const double corner[] = {0.4, -0.3, 2, 600, 400};
        check_jacobian(&corner_reprojection, &context, blocks, count, false, corner);
        context.bend = (bend_frame){{0.1, 0.2}, {2, 3}, -1};
        blocks[count] = (test_block){MANIFOLD_VECTOR, BEND_SIZE, {0.02, -0.03}};
        check_jacobian(&bent_corner_reprojection, &context, blocks, count + 1, false, corner);
    }
}

TEST(point_jacobians)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        random_source random = {seed};
        const int poses = 1 + (int)random_index(&random, 2);
        const reprojection context = {lens_for(seed), {.count = poses}};
        test_block blocks[4] = {{MANIFOLD_VECTOR, 3, {-0.5, 0.2, 1.5}},
                                lens_block(&random, context.lens)};
        blocks[2] = pose_block(&random, MANIFOLD_POSE_LEFT);
        blocks[3] = pose_block(&random, MANIFOLD_POSE_LEFT);
        check_jacobian(random_index(&random, 2) ? &point_reprojection : &whitened_reprojection,
                       &context, blocks, 2 + poses, true, (double[]){10, 20, 0.9, -0.3, 0.6});
    }
}

TEST(edge_and_scene_prior_jacobians)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        random_source random = {seed};
        const test_block poses[2] = {pose_block(&random, MANIFOLD_POSE_LEFT),
                                     pose_block(&random, MANIFOLD_POSE_LEFT)},
                         points[2] = {{MANIFOLD_VECTOR, 3, {1, 2, 3}},
                                      {MANIFOLD_VECTOR, 3, {0, -1, 2}}};
        double information[36];
        for (int k = 0; k < 36; k++)
            information[k] = k % 7 ? 0.3 : 2 + k;
        relative_pose edge;
        assert_true(relative_pose_init(&edge, random_pose(&random), information));
        check_jacobian(&relative_pose_factor, &edge, poses, 2, false, NULL);
        const scene_prior prior = {
            {(rayfit_prior_kind)(seed % 4), .value = {0.6, 0, 0.8}, .sigma = {1, 2, 3}},
            1 + (int)(seed / 4 % 2),
            0.5};
        const bool of_poses = prior.prior.kind <= RAYFIT_PRIOR_GRAVITY;
        check_jacobian(&scene_prior_factors[prior.prior.kind], &prior, of_poses ? poses : points,
                       of_poses ? prior.poses : 1 + (prior.prior.kind == RAYFIT_PRIOR_DISTANCE),
                       false, NULL);
    }
}

static rayfit_dual every_operation(rayfit_dual x, rayfit_dual y)
{
    const rayfit_dual a = rayfit_div(rayfit_exp(rayfit_sin(x)), rayfit_sqrt(rayfit_add(x, y)));
    return rayfit_sub(rayfit_mul(a, rayfit_atan2(rayfit_cos(y), rayfit_log(x))),
                      rayfit_scale(3, rayfit_pow(x, y)));
}

TEST(dual_operations)
{
    dual_store store = {0};
    dual_store_reset(&store, 2);
    const double at[2] = {1.7, 0.6}, h = 1e-6;
    rayfit_dual xy[2];
    manifold_seed(MANIFOLD_VECTOR, 2, at, &store, 0, xy);
    const rayfit_dual f = every_operation(xy[0], xy[1]);
    assert_near(f.value, exp(sin(1.7)) / sqrt(2.3) * atan2(cos(0.6), log(1.7)) - 3 * pow(1.7, 0.6),
                1e-14);
    for (int k = 0; k < 2; k++) {
        const double up =
            every_operation(rayfit_constant(at[0] + h * !k), rayfit_constant(at[1] + h * k)).value;
        const double down =
            every_operation(rayfit_constant(at[0] - h * !k), rayfit_constant(at[1] - h * k)).value;
        assert_near(f.partials->slope[k], (up - down) / (2 * h), 1e-8);
    }
    arena_release(&store.memory);
}

RUN_TESTS(CASE(stripe_jacobians), CASE(prior_jacobians),
          CASE(fisheye_jacobians_on_the_axis_and_behind), CASE(corner_jacobians),
          CASE(point_jacobians), CASE(edge_and_scene_prior_jacobians), CASE(dual_operations))
