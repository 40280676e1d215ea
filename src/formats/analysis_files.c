/* An adjustment's analysis as files: tables of covariances, Matrix Market, and g2o. */
#include "formats/scene/scene_files.h"
#include "formats/table.h"

#include <rayfit/adjust.h>

typedef struct analysed {
    const rayfit_analysis *analysis;
    const rayfit_reconstruction *scene;
    const uint32_t *frame_images;
} analysed;

/* A place, its ellipsoid, and the upper triangle of an n by n covariance. */
static void write_row(sink *sink, const double place[3], const double of_place[9], int n,
                      const double *covariance)
{
    double cells[10 + 21], *next = cells + 10;
    memcpy(cells, place, 3 * sizeof *cells);
    rayfit_ellipsoid(of_place, cells + 3, cells + 6);
    for (int k = 0; k < n * n; k++)
        if (k % n >= k / n) *next++ = covariance[k];
    table_write_numbers(sink, cells, (int)(next - cells));
}

static void write_some_points(sink *sink, const void *context, size_t first, size_t end)
{
    const analysed *self = context;
    for (size_t p = first; p < end; p++) {
        const double *covariance = self->analysis->point_covariances + 9 * p;
        sink_integer(sink, id_at(self->scene->point_ids, p), ',');
        write_row(sink, self->scene->points + 3 * p, covariance, 3, covariance);
    }
}

static rayfit_status write_points(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    sink_text(sink, "point,x,y,z,axis_1,axis_2,axis_3,qx,qy,qz,qw,xx,xy,xz,yy,yz,zz\n");
    sink_items(sink, ((const analysed *)context)->scene->point_count, write_some_points, context);
    return RAYFIT_OK;
}

static rayfit_status write_poses(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const analysed *self = context;
    sink_text(sink, "image,x,y,z,axis_1,axis_2,axis_3,qx,qy,qz,qw,c00,c01,c02,c03,c04,c05,c11,c12,"
                    "c13,c14,c15,c22,c23,c24,c25,c33,c34,c35,c44,c45,c55\n");
    for (size_t f = 0; f < scene_frame_count(self->scene); f++) {
        if (self->frame_images[f] == RAYFIT_NONE) continue;
        const pose place = pose_inverse(scene_frames(self->scene)[f]);
        const double *covariance = self->analysis->pose_covariances + 36 * f;
        /* A twist on the left moves the centre by its translation, turned into the world. */
        double turned[9], of_centre[9];
        for (size_t k = 0; k < 3; k++)
            rotation_apply(place.rotation, covariance + TWIST_SIZE * (3 + k) + 3, turned + 3 * k);
        for (size_t k = 0; k < 3; k++)
            rotation_apply(place.rotation, (double[]){turned[k], turned[3 + k], turned[6 + k]},
                           of_centre + 3 * k);
        table_write_name(sink, image_label(self->scene, self->frame_images[f]).text);
        write_row(sink, place.translation, of_centre, TWIST_SIZE, covariance);
    }
    return RAYFIT_OK;
}

static rayfit_status write_intrinsics(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const analysed *self = context;
    sink_text(sink, "camera,parameter,value,sigma\n");
    for (size_t c = 0; c < self->scene->camera_count; c++) {
        const rayfit_camera *camera = &self->scene->cameras[c];
        for (int k = 0; rayfit_camera_parameter_name(camera, k); k++) {
            sink_integer(sink, id_at(self->scene->camera_ids, c), ',');
            table_write_name(sink, rayfit_camera_parameter_name(camera, k));
            table_write_numbers(sink,
                                (double[]){camera->params[k],
                                           self->analysis->camera_sigmas[c * LENS_SIZE_LIMIT + k]},
                                2);
        }
    }
    return RAYFIT_OK;
}

#define LACKS(error, what)           \
    FAIL(error, RAYFIT_ERR_ARGUMENT, \
         "a null argument, or a result without the analysis \"" what "\"")

rayfit_status rayfit_analysis_write_covariance(const rayfit_result *result,
                                               const rayfit_reconstruction *reconstruction,
                                               const char *folder, rayfit_error *error)
{
    if (!result || !reconstruction || !folder || !result->analysis.covariance_gauge)
        return LACKS(error, "covariance");
    arena memory = {0};
    const analysed self = {&result->analysis, reconstruction,
                           frame_images(reconstruction, &memory)};
    const file_to_write files[] = {
        {arena_format(&memory, "%s/poses.csv", folder), write_poses, &self},
        {arena_format(&memory, "%s/points.csv", folder), write_points, &self},
        {arena_format(&memory, "%s/intrinsics.csv", folder), write_intrinsics, &self}};
    team storage, *team = scene_team(reconstruction, &storage);
    const rayfit_status status = memory.failed
                                     ? FAIL_MEMORY(error)
                                     : write_files_with(team, NULL, files, COUNT_OF(files), error);
    arena_release(&memory);
    return team_conclude(team, status, error);
}

static rayfit_status write_matrix(sink *sink, const void *context, rayfit_error *error)
{
    (void)error;
    const rayfit_analysis *analysis = context;
    sink_text(sink, "%%MatrixMarket matrix coordinate real symmetric\n");
    for (size_t k = 0; k < analysis->columns.count; k++) {
        sink_text(sink, "% ");
        sink_integer(sink, k + 1, ' ');
        sink_text(sink, analysis->columns.names[k]);
        sink_text(sink, "\n");
    }
    sink_integer(sink, analysis->columns.count, ' ');
    sink_integer(sink, analysis->columns.count, ' ');
    sink_integer(sink, analysis->entry_count, '\n');
    for (size_t k = 0; k < analysis->entry_count; k++) {
        sink_integer(sink, analysis->entries[k].row + 1, ' ');
        sink_integer(sink, analysis->entries[k].column + 1, ' ');
        sink_number(sink, analysis->entries[k].value, '\n');
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_analysis_write_information(const rayfit_result *result, const char *path,
                                                rayfit_error *error)
{
    if (!result || !path || !result->analysis.columns.names) return LACKS(error, "information");
    return write_file(path, write_matrix, &result->analysis, error);
}

rayfit_status rayfit_analysis_write_pose_graph(const rayfit_result *result,
                                               const rayfit_reconstruction *reconstruction,
                                               const char *path, rayfit_error *error)
{
    if (!result || !reconstruction || !path || !result->analysis.edges)
        return LACKS(error, "pose-graph");
    rayfit_reconstruction graph = *reconstruction;
    graph.edges = (rayfit_pose_edge *)result->analysis.edges;
    graph.edge_count = result->analysis.edge_count;
    return write_file(path, write_g2o, &(scene_output){&graph}, error);
}
