/* What the viewer draws of a reconstruction. */
#include "report/report.h"

#include "base/quantile.h"
#include "lie/pose.h"
#include "model/share.h"

#include <rayfit/adjust.h>

enum { MOST_POINTS = 150000, MOST_IMAGES = 5000, MOST_ELLIPSOIDS = 1500, MOST_RESIDUALS = 20000 };
enum { MOST_EDGES = 20000, POSE_BINS = 128, POINT_BINS = 256 };

static json_t *sample_residuals(rayfit_report *report, const rayfit_reconstruction *scene,
                                const char *what, arena *scratch)
{
    packed moves = {scratch};
    const size_t stride = report_stride(report, scene->observation_count, MOST_RESIDUALS, what);
    for (size_t i = 0; i < scene->observation_count; i += stride) {
        const uint32_t image = scene->observation_image[i];
        const pose seen_from = image_pose(scene, image);
        double local[3], pixel[2] = {NAN, NAN};
        pose_apply(&seen_from, point_at(scene, scene->observation_point[i]), local);
        rayfit_camera_project(&scene->cameras[scene->image_camera[image]], 1, local, pixel, NULL);
        PACK(&moves, pixel[0] - scene->observation_pixel[2 * i],
             pixel[1] - scene->observation_pixel[2 * i + 1]);
    }
    return json_from_packed(report, &moves);
}

/* Of a shared scene, the leader shows a sample that is no larger than its own share. */
static rayfit_reconstruction shown_part(rayfit_report *report, const rayfit_reconstruction *scene,
                                        rayfit_analysis *analysis, const char *what, team *team,
                                        arena *scratch)
{
    rayfit_reconstruction out = *scene;
    if (!team) return out;
    const size_t points = team_count(team, scene->point_count);
    const size_t stride =
        report_stride(report, points, MIN(points / (size_t)team_size(team) + 1, MOST_POINTS), what);
    sample_for_leader(&out, &analysis->point_covariances, stride, team, scratch);
    analysis->point_count = analysis->point_covariances ? out.point_count : 0;
    return out;
}

rayfit_status rayfit_report_add_start(rayfit_report *report, const rayfit_reconstruction *start,
                                      rayfit_error *error)
{
    if (!report || !start) return REFUSE(error, "a null argument");
    TRY(reconstruction_validate(start, error));
    arena scratch = {0};
    team storage, *team = scene_team(start, &storage);
    const rayfit_reconstruction shown =
        shown_part(report, start, &(rayfit_analysis){0}, NULL, team, &scratch);
    json_t *residuals = scratch.failed ? NULL : sample_residuals(report, &shown, NULL, &scratch);
    arena_release(&scratch);
    return team_conclude(team, report_set(report, "start_residuals", residuals, error), error);
}

/* Places are given about it, since single precision would lose those far from the origin. */
static void find_middle(const rayfit_reconstruction *scene, double middle[3])
{
    enum { SAMPLE = 512 };
    const size_t all = scene->point_count ?: scene->image_count;
    for (int k = 0; k < 3; k++) {
        double sample[SAMPLE];
        size_t count = 0;
        for (size_t i = 0; i < all; i += 1 + all / SAMPLE) {
            sample[count] = scene->point_count ? point_at(scene, i)[k]
                                               : pose_inverse(image_pose(scene, i)).translation[k];
            count += isfinite(sample[count]) != 0;
        }
        middle[k] = count ? median_of(sample, count) : 0;
    }
}

static void pack_place(packed *list, const double place[3], const double middle[3])
{
    PACK(list, place[0] - middle[0], place[1] - middle[1], place[2] - middle[2]);
}

static json_t *describe_places(rayfit_report *report, const rayfit_reconstruction *scene,
                               const rayfit_analysis *analysis, arena *scratch)
{
    packed points = {scratch}, cameras = {scratch}, ellipsoids = {scratch}, edges = {scratch};
    double middle[3], axes[3], turn[4];
    find_middle(scene, middle);
    size_t stride = report_stride(report, scene->point_count, MOST_POINTS, "points");
    for (size_t p = 0; p < scene->point_count; p += stride) {
        if (!all_finite(point_at(scene, p), 3)) continue;
        pack_place(&points, point_at(scene, p), middle);
        for (size_t k = 0; k < 3; k++) /* in linear light */
            PACK(&points,
                 scene->point_colours ? pow(scene->point_colours[3 * p + k] / 255.0, 2.2) : 0.05);
    }
    stride = report_stride(report, scene->image_count, MOST_IMAGES, "images");
    for (size_t i = 0; i < scene->image_count; i += stride) {
        if (!is_registered(scene, i)) continue;
        const pose place = pose_inverse(image_pose(scene, i));
        pack_place(&cameras, place.translation, middle);
        pack_row(&cameras, place.rotation, 4);
    }
    stride = report_stride(report, scene->edge_count, MOST_EDGES, "edges");
    for (size_t e = 0; e < scene->edge_count; e += stride)
        for (int k = 0; k < 2; k++)
            pack_place(&edges,
                       pose_inverse(
                           scene_frames(scene)[k ? scene->edges[e].second : scene->edges[e].first])
                           .translation,
                       middle);
    const size_t covered = MIN(analysis->point_count, scene->point_count);
    stride = report_stride(report, covered, MOST_ELLIPSOIDS, "ellipsoids");
    for (size_t p = 0; p < covered; p += stride) {
        if (!all_finite(analysis->point_covariances + 9 * p, 9)) continue;
        rayfit_ellipsoid(analysis->point_covariances + 9 * p, axes, turn);
        pack_place(&ellipsoids, point_at(scene, p), middle);
        pack_row(&ellipsoids, turn, 4);
        pack_row(&ellipsoids, axes, 3);
    }
    return json_pack("{so so so so}", "edges", json_from_packed(report, &edges), "points",
                     json_from_packed(report, &points), "cameras",
                     json_from_packed(report, &cameras), "ellipsoids",
                     json_from_packed(report, &ellipsoids));
}

static json_t *json_from_counts(rayfit_report *report, const float *counts, size_t rows,
                                size_t columns)
{
    return json_pack("{si si so}", "rows", (int)rows, "columns", (int)columns, "counts",
                     json_from_bytes(report, counts, rows * columns * sizeof *counts));
}

/* How many observations, or shared points and edges, fall into each cell of a coarse grid. */
static json_t *describe_blocks(rayfit_report *report, const rayfit_reconstruction *scene,
                               arena *scratch)
{
    const size_t frames = scene_frame_count(scene), rows = MIN(frames, POSE_BINS),
                 columns = MIN(scene->point_count, POINT_BINS);
    float *seen = NEW(scratch, float, rows *columns), *shared = NEW(scratch, float, rows *rows);
    const buckets tracks = observations_by_point(scene, scratch);
    if (scratch->failed) return NULL;
    for (size_t p = 0; p < scene->point_count; p++) {
        size_t bins[POSE_BINS], count = 0;
        bool is_listed[POSE_BINS] = {0};
        for (uint32_t at = tracks.begin[p]; at < tracks.begin[p + 1]; at++) {
            const size_t bin =
                frame_of(scene, scene->observation_image[tracks.items[at]]) * rows / frames;
            seen[bin * columns + p * columns / scene->point_count]++;
            if (!is_listed[bin]) bins[count++] = bin;
            is_listed[bin] = true;
        }
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < count; b++)
                shared[bins[a] * rows + bins[b]]++;
    }
    for (size_t e = 0; frames && e < scene->edge_count; e++) {
        const size_t ends[2] = {scene->edges[e].first * rows / frames,
                                scene->edges[e].second * rows / frames};
        for (int k = 0; k < 4; k++)
            shared[ends[k / 2] * rows + ends[k % 2]]++;
    }
    return json_pack("{sI so so}", "frame_count", (json_int_t)frames, "pose_point_blocks",
                     json_from_counts(report, seen, rows, columns), "reduced_blocks",
                     json_from_counts(report, shared, rows, rows));
}

json_t *describe_scene(rayfit_report *report, const rayfit_reconstruction *whole,
                       const rayfit_analysis *analysis, team *team, arena *scratch)
{
    rayfit_analysis of_shown = *analysis;
    const size_t points = team_count(team, whole->point_count);
    const rayfit_reconstruction shown = shown_part(report, whole, &of_shown,
                                                   "points that the ranks share", team, scratch),
                                *scene = &shown;
    if (scratch->failed) return NULL;
    json_t *places = json_with(describe_places(report, scene, &of_shown, scratch), "point_count",
                               json_integer((json_int_t)points));
    return json_with(json_with_all(places, describe_blocks(report, scene, scratch)), "residuals",
                     sample_residuals(report, scene, "residuals", scratch));
}
