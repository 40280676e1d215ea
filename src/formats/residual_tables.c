/* A row for every corner, and for every stripe point. */
#include "formats/table.h"

#include <rayfit/result.h>

static void write_key(sink *sink, const rayfit_result *result, uint32_t camera, uint32_t view,
                      uint32_t feature)
{
    table_write_name(sink, result->cameras[camera].name);
    table_write_name(sink, result->views[view].name);
    sink_integer(sink, feature, ',');
}

static rayfit_status write_corners(sink *sink, const void *context, rayfit_error *error)
{
    const rayfit_result *result = context;
    if (!result) return FAIL(error, RAYFIT_ERR_ARGUMENT, "the result is null");
    sink_text(sink, "camera,view,feature,X,Y,Z,u,v,projected_u,projected_v,error_px,used\n");
    for (const rayfit_corner_residual *row = result->corners;
         row < result->corners + result->corner_count; row++) {
        write_key(sink, result, row->camera, row->view, row->feature);
        const double cells[] = {row->target_xyz_m[0], row->target_xyz_m[1], row->target_xyz_m[2],
                                row->observed_px[0],  row->observed_px[1],  row->projected_px[0],
                                row->projected_px[1], row->error_px,        row->used};
        table_write_numbers(sink, cells, COUNT_OF(cells));
    }
    return RAYFIT_OK;
}

static rayfit_status write_stripes(sink *sink, const void *context, rayfit_error *error)
{
    const rayfit_result *result = context;
    if (!result) return FAIL(error, RAYFIT_ERR_ARGUMENT, "the result is null");
    sink_text(sink, "camera,view,feature,u,v,residual_m,residual_px,used\n");
    for (const rayfit_stripe_residual *row = result->stripe_points;
         row < result->stripe_points + result->stripe_point_count; row++) {
        write_key(sink, result, row->camera, row->view, row->feature);
        table_write_numbers(sink,
                            (double[]){row->observed_px[0], row->observed_px[1], row->residual_m,
                                       row->residual_px, row->used},
                            5);
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_result_write_corners(const rayfit_result *result, const char *path,
                                          rayfit_error *error)
{
    return write_file(path, write_corners, result, error);
}

rayfit_status rayfit_result_write_stripes(const rayfit_result *result, const char *path,
                                          rayfit_error *error)
{
    return write_file(path, write_stripes, result, error);
}
