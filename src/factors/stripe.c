#include "base/num_dynamic.h"
#include "camera/project.h"
#include "factors/stripe_formula.h"

enum { LENS, NORMAL, DISTANCE, FIRST_POSE };

static block_shape stripe_expects(const void *context, int position)
{
    const stripe *self = context;
    if (position == LENS) return (block_shape){MANIFOLD_VECTOR, lens_size(self->lens)};
    if (position == NORMAL) return (block_shape){MANIFOLD_SPHERE, 3};
    if (position == DISTANCE) return (block_shape){MANIFOLD_VECTOR, 1};
    return chain_expects(&self->chain, position - FIRST_POSE);
}

static int stripe_chain(const void *context, const block_view *blocks, column_recipe *recipes)
{
    const stripe *self = context;
    const int direct = lens_size(self->lens) + 3;
    chain_recipes(&self->chain, blocks + FIRST_POSE, direct, direct_recipes(0, direct, recipes));
    return direct + TWIST_SIZE;
}

/* One Newton step in duals from the converged ray carries the exact derivatives of the inverse. */
static void ray_of_pixel(lens_type lens, const num *params, const double pixel[2], num ray[3])
{
    double values[LENS_SIZE_LIMIT], found[3], by_pixel[6];
    for (int i = 0; i < lens_size(lens); i++)
        values[i] = params[i].value;
    lens_unproject(lens, values, 1, pixel, found, by_pixel);
    num projected[2];
    lens_project_dual(lens, params,
                      (num[]){constant(found[0]), constant(found[1]), constant(found[2])},
                      projected);
    for (int i = 0; i < 3; i++)
        ray[i] = rayfit_apply(found[i], -by_pixel[i], projected[0], -by_pixel[3 + i], projected[1]);
}

static void stripe_duals(const void *context, const num *const *blocks, const double *data,
                         num *residual)
{
    const stripe *self = context;
    num ray[3], origin[3] = {constant(0), constant(0), constant(data[2])};
    ray_of_pixel(self->lens, blocks[LENS], data, ray);
    num_plane board = {{constant(0), constant(0), constant(data[2] + 1)}};
    chain_apply(&self->chain, blocks + FIRST_POSE, origin);
    chain_apply(&self->chain, blocks + FIRST_POSE, board.normal);
    for (int i = 0; i < 3; i++)
        board.normal[i] = sub(board.normal[i], origin[i]);
    board.distance = rayfit_scale(-1, dot(board.normal, origin));
    const num_plane laser = {{blocks[NORMAL][0], blocks[NORMAL][1], blocks[NORMAL][2]},
                             blocks[DISTANCE][0]};
    *residual = stripe_formula(self->measure, ray, &board, &laser,
                               square_root(mul(blocks[LENS][FX], blocks[LENS][FY])));
}

const factor_kind stripe_factor = {
    "stripe", 1, 3, stripe_expects, {ISA_ALL(stripe_lanes)}, stripe_duals, stripe_chain};

void stripe_line(const stripe_scene *scene, double line[3])
{
    double m[3];
    rotation_apply(scene->cam_from_target.rotation, (double[]){0, 0, 1}, m);
    scale3(-dot3(m, scene->cam_from_target.translation) - scene->board_height, scene->normal, line);
    add_scaled3(line, -*scene->distance, m, line);
    normalize3(line);
}

void stripe_pixels_per_radian(const stripe_scene *scene, size_t count, const stripe_point *points,
                              double *out)
{
    double line[3], pixels[PROJECTION_BATCH][2], rays[PROJECTION_BATCH][3],
        by_pixel[PROJECTION_BATCH][6];
    stripe_line(scene, line);
    for (size_t first = 0; first < count; first += PROJECTION_BATCH) {
        const size_t here = MIN(count - first, PROJECTION_BATCH);
        for (size_t i = 0; i < here; i++)
            memcpy(pixels[i], points[first + i].pixel, sizeof pixels[i]);
        lens_unproject(scene->lens, scene->params, here, (const double *)pixels, (double *)rays,
                       (double *)by_pixel);
        for (size_t i = 0; i < here; i++)
            out[first + i] = 1 / hypot(dot3(line, by_pixel[i]), dot3(line, by_pixel[i] + 3));
    }
}

void stripe_residuals(const stripe_scene *scene, stripe_measure measure, size_t count,
                      const stripe_point *points, double *out)
{
    const bool by_angle =
        measure == STRIPE_PIXELS && lens_describe(scene->lens)->projection != PERSPECTIVE;
    const stripe context = {
        scene->lens, {1, {{&scene->cam_from_target}}}, by_angle ? STRIPE_RADIANS : measure};
    const block_view blocks[FIRST_POSE + 1] = {{scene->params}, {scene->normal}, {scene->distance}};
    if (by_angle) stripe_pixels_per_radian(scene, count, points, out);
    for (size_t first = 0; first < count; first += PROJECTION_BATCH) {
        const int here = (int)MIN(count - first, PROJECTION_BATCH);
        lanes data[3 * CALL_PACKS], rows[CALL_PACKS];
        const int packs = lanes_pack((const double *)(points + first), 3, here, data);
        ISA_PICK(stripe_lanes,
                 isa_fastest())(&(lane_call){&context, blocks, NULL, data, packs, false, rows});
        for (int i = 0; i < here; i++)
            out[first + i] = rows[i / LANES][i % LANES] * (by_angle ? out[first + i] : 1);
    }
}
