#include "factors/reprojection.h"

#include "camera/project.h"

static block_shape corner_expects(const void *context, int position)
{
    const reprojection *self = context;
    if (position == 0) return (block_shape){MANIFOLD_VECTOR, lens_size(self->lens)};
    return chain_expects(&self->chain, position - 1);
}

static block_shape point_expects(const void *context, int position)
{
    if (position == OWN_BLOCK) return (block_shape){MANIFOLD_VECTOR, 3};
    block_shape shape = corner_expects(context, position);
    shape.any_pose = false;
    return shape;
}

static int corner_chain(const void *context, const block_view *blocks, column_recipe *recipes)
{
    const reprojection *self = context;
    const int size = lens_size(self->lens);
    chain_recipes(&self->chain, blocks + 1, size, direct_recipes(0, size, recipes));
    return size + TWIST_SIZE;
}

static block_shape bent_corner_expects(const void *context, int position)
{
    const reprojection *self = context;
    return position == 1 + chain_block_count(&self->chain)
               ? (block_shape){MANIFOLD_VECTOR, BEND_SIZE}
               : corner_expects(context, position);
}

static int bent_corner_chain(const void *context, const block_view *blocks, column_recipe *recipes)
{
    const reprojection *self = context;
    const int flat = corner_chain(context, blocks, recipes);
    direct_recipes(flat, BEND_SIZE,
                   recipes + lens_size(self->lens) +
                       (size_t)TWIST_SIZE * chain_block_count(&self->chain));
    return flat + BEND_SIZE;
}

static void reproject(const reprojection *self, const rayfit_dual *const *blocks,
                      rayfit_dual point[3], const double observed[2], rayfit_dual *residuals)
{
    chain_apply(&self->chain, blocks + 1, point);
    lens_project_dual(self->lens, blocks[0], point, residuals);
    for (int i = 0; i < 2; i++)
        residuals[i].value -= observed[i];
    residuals[0].value -= seam_jump(self->lens, &blocks[0][0].value, residuals[0].value);
}

static void corner_duals(const void *context, const rayfit_dual *const *blocks, const double *data,
                         rayfit_dual *residuals)
{
    rayfit_dual point[3] = {rayfit_constant(data[0]), rayfit_constant(data[1]),
                            rayfit_constant(data[2])};
    reproject(context, blocks, point, data + 3, residuals);
}

static void bent_corner_duals(const void *context, const rayfit_dual *const *blocks,
                              const double *data, rayfit_dual *residuals)
{
    const reprojection *self = context;
    const rayfit_dual *bend = blocks[1 + chain_block_count(&self->chain)];
    const double values[BEND_SIZE] = {bend[0].value, bend[1].value};
    rayfit_dual point[3] = {rayfit_constant(data[0]), rayfit_constant(data[1]),
                            rayfit_apply(data[2] + bend_height(&self->bend, values, data),
                                         BEND_SHAPE(&self->bend, 0, data[0]), bend[0],
                                         BEND_SHAPE(&self->bend, 1, data[1]), bend[1])};
    reproject(context, blocks, point, data + 3, residuals);
}

static void point_duals(const void *context, const rayfit_dual *const *blocks, const double *data,
                        rayfit_dual *residuals)
{
    rayfit_dual point[3] = {blocks[0][0], blocks[0][1], blocks[0][2]};
    reproject(context, blocks + 1, point, data, residuals);
}

static void whitened_duals(const void *context, const rayfit_dual *const *blocks,
                           const double *data, rayfit_dual *residuals)
{
    point_duals(context, blocks, data, residuals);
    residuals[1] =
        rayfit_add(rayfit_scale(data[3], residuals[0]), rayfit_scale(data[4], residuals[1]));
    residuals[0] = rayfit_scale(data[2], residuals[0]);
}

const factor_kind whitened_reprojection = {
    "reprojection", 2, 5, point_expects, {ISA_ALL(whitened_lanes)}, whitened_duals};
const factor_kind corner_reprojection = {
    "corner", 2, 5, corner_expects, {ISA_ALL(corner_lanes)}, corner_duals, corner_chain};
const factor_kind bent_corner_reprojection = {
    "corner",         2, 5, bent_corner_expects, {ISA_ALL(bent_corner_lanes)}, bent_corner_duals,
    bent_corner_chain};
const factor_kind point_reprojection = {"reprojection",         2,           2,   point_expects,
                                        {ISA_ALL(point_lanes)}, point_duals, NULL};
