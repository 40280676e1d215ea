/* The rig as a problem. Every workflow's every stage is built here. */
#include "assess/residuals.h"
#include "calibrate/stage.h"
#include "factors/reprojection.h"
#include "factors/stripe.h"

typedef struct builder {
    job *job;
    const problem_plan *plan;
    const stage_options *options;
    block_set *sets;
    batch *batches;
    uint32_t *clusters;
    uint32_t batch_count, pose_set;
    bool corrects_robot;
} builder;

problem_plan stage_plan(const job *job)
{
    const rig *rig = job->rig;
    problem_plan plan = {rig->capture->robot_pose_count ? POSE_BY_ROBOT : POSE_OF_VIEW, 0,
                         rig->camera_count, .has_corners = true};
    if (job->stage == STAGE_INTRINSICS) plan.poses = POSE_OF_BOARD;
    if (job->stage == STAGE_RIG) plan.poses = POSE_OF_VIEW;
    plan.holds_extrinsics =
        job->stage == STAGE_HANDEYE && !job->options->stages[job->stage].refine_cam_from_rig;
    plan.has_stripes = job->stage >= STAGE_LASER;
    if (job->stage == STAGE_LASER)
        plan = (problem_plan){POSE_FROZEN, 0, rig->camera_count, .has_stripes = true,
                              .holds_lenses = true};
    return plan;
}

static void add_shared_set(const builder *builder, uint32_t block, constraints *limits)
{
    const problem_plan *plan = builder->plan;
    job *job = builder->job;
    parameters *values = &job->rig->blocks[block];
    *limits = constraints_of(job->rig, job->options, job->stage, block);
    const bool is_lens = block_is(block, PART_LENS);
    for (int i = 0; i < values->size; i++) {
        limits->fixed[i] |=
            is_lens ? plan->holds_lenses || (plan->holds_centres && (i == CX || i == CY))
            : block == BEND_BLOCK ? plan->holds_lenses || plan->samples
                                  : plan->holds_extrinsics && block_is(block, PART_EXTRINSICS);
        /* Bounds may be for this stage alone, and what came before may lie outside them. */
        if (!limits->fixed[i])
            values->values[i] = fmin(fmax(values->values[i], limits->lower[i]), limits->upper[i]);
        if (limits->fixed[i]) limits->lower[i] = -(limits->upper[i] = INFINITY);
    }
    builder->sets[block] =
        (block_set){block == BEND_BLOCK          ? "bend"
                    : block < FIRST_CAMERA_BLOCK ? "hand-eye"
                                                 : job->rig->cameras[block_camera(block)].name,
                    block_is(block, PART_NORMAL) ? MANIFOLD_SPHERE : MANIFOLD_VECTOR,
                    values->size,
                    1,
                    values->values,
                    limits->fixed,
                    limits->has_bounds ? limits->lower : NULL,
                    limits->has_bounds ? limits->upper : NULL};
}

static void add_pose_set(const builder *builder)
{
    job *job = builder->job;
    const rig *rig = job->rig;
    const problem_plan *plan = builder->plan;
    const uint32_t first_board = rig->cameras[plan->first_camera].first_board;
    block_set *set = &builder->sets[builder->pose_set];
    *set = (block_set){"view", MANIFOLD_POSE_RIGHT, POSE_SIZE, .eliminate = true};
    if (plan->poses == POSE_OF_BOARD) {
        set->count = rig->cameras[plan->end_camera - 1].end_board - first_board;
        set->values = (double *)(rig->cam_from_target + first_board);
    } else if (plan->poses == POSE_OF_VIEW || builder->corrects_robot) {
        set->count = rig->view_count;
        set->values = (double *)(builder->corrects_robot ? rig->corrections : rig->rig_from_target);
    }
    if (plan->poses == POSE_BY_ROBOT || (plan->poses == POSE_OF_BOARD && rig->camera_count > 1))
        return;
    bool *fixed = NEW(&job->scratch, bool, (size_t)TWIST_SIZE * set->count);
    for (uint32_t i = 0; fixed && i < set->count; i++)
        if (view_is_fixed(rig, job->options, job->stage,
                          plan->poses == POSE_OF_BOARD ? rig->boards[i].view : i))
            memset(fixed + (size_t)TWIST_SIZE * i, true, TWIST_SIZE);
    set->fixed = fixed;
}

typedef struct chain_builder {
    pose_chain *chain;
    block_ref *next;
} chain_builder;

static void link_block(chain_builder *out, block_ref block, bool inverted, bool as_vectors)
{
    out->chain->links[out->chain->count++] = (chain_link){NULL, inverted, as_vectors};
    *out->next++ = block;
}

static void link_constant(chain_builder *out, const pose *constant, bool inverted)
{
    out->chain->links[out->chain->count++] = (chain_link){constant, inverted};
}

/* With C = cam_from_rig, G the robot's pose and D its correction, cam_from_target is
 * C X^-1 D^-1 G^-1 Y for eye-in-hand and C X G D Y for eye-to-hand. */
static void link_board(const builder *builder, uint32_t number, chain_builder *out)
{
    const rig *rig = builder->job->rig;
    const board *board = &rig->boards[number];
    const pose_source poses = builder->plan->poses;
    const block_ref of_view = {builder->pose_set, board->view};
    if (poses == POSE_FROZEN) link_constant(out, &rig->cam_from_target[number], false);
    if (poses == POSE_OF_BOARD)
        link_block(out,
                   (block_ref){builder->pose_set,
                               number - rig->cameras[builder->plan->first_camera].first_board},
                   false, false);
    if (poses == POSE_FROZEN || poses == POSE_OF_BOARD) return;
    if (board->camera != rig->reference)
        link_block(out, (block_ref){camera_block(board->camera, PART_EXTRINSICS), 0}, false, true);
    if (poses == POSE_OF_VIEW) {
        link_block(out, of_view, false, false);
        return;
    }
    const bool in_hand = rig->mount == EYE_IN_HAND;
    link_block(out, (block_ref){HANDEYE_BLOCK, 0}, in_hand, true);
    if (!in_hand) link_constant(out, rig->views[board->view].base_from_gripper, false);
    if (builder->corrects_robot) link_block(out, of_view, in_hand, false);
    if (in_hand) link_constant(out, rig->views[board->view].base_from_gripper, true);
    link_block(out, (block_ref){TARGET_BLOCK, 0}, false, true);
}

/* Starts a batch on the camera's lens, perhaps its laser, the board's chain, and for corners its
 * bend. */
static batch *add_batch(builder *builder, uint32_t board, bool has_laser, pose_chain *chain)
{
    block_ref *blocks = NEW(&builder->job->scratch, block_ref, CAMERA_PARTS + CHAIN_LIMIT);
    if (builder->job->scratch.failed) return NULL;
    const uint32_t camera = builder->job->rig->boards[board].camera;
    chain_builder out = {chain, blocks};
    *out.next++ = (block_ref){camera_block(camera, PART_LENS), 0};
    for (camera_part part = PART_NORMAL; has_laser && part <= PART_DISTANCE; part++)
        *out.next++ = (block_ref){camera_block(camera, part), 0};
    link_board(builder, board, &out);
    const rig *rig = builder->job->rig;
    if (!has_laser && rig->is_bent) *out.next++ = (block_ref){BEND_BLOCK, 0};
    builder->clusters[builder->batch_count] =
        builder->plan->poses == POSE_OF_BOARD
            ? board - rig->cameras[builder->plan->first_camera].first_board
            : rig->boards[board].view;
    builder->batches[builder->batch_count] =
        (batch){.blocks = blocks, .block_count = (int)(out.next - blocks)};
    return &builder->batches[builder->batch_count++];
}

/* Weights apply before the loss, so its scale has them too. */
static loss resisting_or(const builder *builder, double weight, loss usual)
{
    const double scale = builder->plan->resisted_px * sqrt(weight);
    return scale > 0 ? (loss){LOSS_CAUCHY, scale} : usual;
}

static void add_corners(builder *builder, uint32_t number)
{
    const rig *rig = builder->job->rig;
    const board *board = &rig->boards[number];
    reprojection *context = NEW(&builder->job->scratch, reprojection, 1);
    batch *batch = context ? add_batch(builder, number, false, &context->chain) : NULL;
    if (!batch) return;
    context->lens = rig->cameras[board->camera].lens;
    context->bend = bend_frame_of(&rig->extent, &rig->cam_from_target[number]);
    const corner_sample *sample =
        builder->plan->samples
            ? &builder->plan->samples[number - rig->cameras[board->camera].first_board]
            : NULL;
    *batch = (struct batch){
        rig->is_bent ? &bent_corner_reprojection : &corner_reprojection,
        context,
        batch->blocks,
        batch->block_count,
        resisting_or(builder, builder->options->reprojection_weight,
                     loss_or(builder->options->reprojection_loss, builder->options->loss)),
        builder->options->reprojection_weight,
        sample ? sample->count : board->kept.count,
        sample ? sample->rows : board->kept.rows,
        (const double *)board->seen->corners,
        board->seen->weights};
}

static loss stripe_loss(const builder *builder)
{
    const stage_options *options = builder->options;
    const bool planes_alone =
        builder->job->stage == STAGE_LASER && options->laser_loss.is_auto && options->loss.is_auto;
    return planes_alone ? (loss){LOSS_HUBER, 1} : loss_or(options->laser_loss, options->loss);
}

/* A stripe is a line, so its N points carry about two measurements: each has weight 2/N. Points
 * without a ray to the board are left out. */
static void add_stripe(builder *builder, uint32_t number)
{
    const rig *rig = builder->job->rig;
    const sighting *seen = rig->boards[number].seen;
    const stripe_scene scene = stripe_scene_of(rig, number);
    arena *arena = &builder->job->scratch;
    stripe *context = NEW(arena, stripe, 1);
    uint32_t *rows = NEW(arena, uint32_t, seen->stripe_count), count = 0;
    double *weights = NEW(arena, double, seen->stripe_count);
    const stripe_point *points = stripe_points_of(rig, number, arena);
    const subset kept = rig->boards[number].kept_stripe;
    batch *batch = context ? add_batch(builder, number, true, &context->chain) : NULL;
    if (!batch) return;
    context->lens = scene.lens;

    context->measure =
        builder->options->laser_residual_type == LASER_IN_METRES && builder->plan->resisted_px == 0
            ? STRIPE_METRES
        : lens_describe(scene.lens)->projection == PERSPECTIVE ? STRIPE_PIXELS
                                                               : STRIPE_RADIANS;
    stripe_residuals(&scene, STRIPE_METRES, seen->stripe_count, points, weights);
    for (uint32_t i = 0; i < kept.count; i++)
        if (isfinite(weights[subset_row(kept, i)])) rows[count++] = subset_row(kept, i);
    const bool by_angle = context->measure == STRIPE_RADIANS;
    if (by_angle) stripe_pixels_per_radian(&scene, seen->stripe_count, points, weights);
    for (uint32_t i = 0; by_angle && i < seen->stripe_count; i++)
        weights[i] *= weights[i] * (seen->stripe_weights ? seen->stripe_weights[i] : 1);
    /* Metres would weigh nothing beside pixels, so by default they count at the board's scale. */
    const bool is_rescaled =
        context->measure == STRIPE_METRES && isnan(builder->options->laser_weight);
    for (uint32_t i = 0; is_rescaled && i < seen->stripe_count; i++)
        weights[i] = pow(scene.params[FX] / norm3(scene.cam_from_target.translation), 2) *
                     (seen->stripe_weights ? seen->stripe_weights[i] : 1);
    const double weight = isnan(builder->options->laser_weight) ? 2.0 / MAX(count, 2)
                                                                : builder->options->laser_weight;
    *batch = (struct batch){&stripe_factor,
                            context,
                            batch->blocks,
                            batch->block_count,
                            resisting_or(builder, weight, stripe_loss(builder)),
                            weight,
                            count,
                            rows,
                            (const double *)points,
                            by_angle || is_rescaled ? weights : seen->stripe_weights};
}

static pose_prior *add_priors(builder *builder)
{
    const rig *rig = builder->job->rig;
    pose_prior *prior = NEW(&builder->job->scratch, pose_prior, 1);
    block_ref *blocks = NEW(&builder->job->scratch, block_ref, rig->view_count);
    if (builder->job->scratch.failed) return NULL;
    *prior = prior_for(&rig->noise);
    for (uint32_t v = 0; v < rig->view_count; v++) {
        blocks[v] = (block_ref){builder->pose_set, v};
        if (!rig->views[v].is_placed) continue;
        builder->clusters[builder->batch_count] = v;
        builder->batches[builder->batch_count++] =
            (batch){&pose_prior_factor, prior, &blocks[v], 1, .weight = 1, .count = 1};
    }
    return prior;
}

rayfit_status stage_problem_build(job *job, const problem_plan *plan, stage_problem *out)
{
    const rig *rig = job->rig;
    const uint32_t first = rig->cameras[plan->first_camera].first_board,
                   end = rig->cameras[plan->end_camera - 1].end_board;
    builder builder = {job, plan, &job->options->stages[job->stage], .pose_set = rig->block_count};
    builder.corrects_robot = plan->poses == POSE_BY_ROBOT && rig->noise.pixels > 0;
    builder.sets = NEW(&job->scratch, block_set, rig->block_count + 1);
    const size_t most = (size_t)(end - first) * (plan->has_corners + plan->has_stripes) +
                        (builder.corrects_robot ? rig->view_count : 0);
    builder.batches = NEW(&job->scratch, batch, most);
    builder.clusters = NEW(&job->scratch, uint32_t, most);
    *out = (stage_problem){.limits = NEW(&job->scratch, constraints, rig->block_count),
                           .cluster_count =
                               plan->poses == POSE_OF_BOARD ? end - first : rig->view_count,
                           builder.clusters};
    if (job->scratch.failed) return FAIL_MEMORY(job->error);

    for (uint32_t block = 0; block < rig->block_count; block++)
        add_shared_set(&builder, block, &out->limits[block]);
    add_pose_set(&builder);
    for (uint32_t b = first; b < end; b++) {
        if (!rig->boards[b].is_placed) continue;
        if (plan->has_corners && rig->boards[b].kept.count) add_corners(&builder, b);
        if (plan->has_stripes && rig->boards[b].kept_stripe.count) add_stripe(&builder, b);
    }
    if (builder.corrects_robot) out->prior = add_priors(&builder);
    out->problem =
        (problem){builder.sets, rig->block_count + 1, builder.batches, builder.batch_count};
    return job->scratch.failed ? FAIL_MEMORY(job->error) : RAYFIT_OK;
}
