/* What a laser's errors mean for the heights that it measures. A pixel's ray q meets the plane at
 * -d / (n . q), so at a shallow angle a small error across the plane is a large one along the ray.
 */
#include "assess/assessment.h"
#include "assess/residuals.h"
#include "base/quantile.h"
#include "camera/project.h"
#include "lie/sphere.h"

#define SHALLOW_DEG 5.0
enum { SAMPLES = 12, TERMS = LENS_SIZE_LIMIT + 3 };

static rayfit_height_error error_at(const assessment *assessment, uint32_t camera,
                                    const double pixel[2])
{
    const rig *rig = assessment->solved->widened;
    const lens_type lens = rig->cameras[camera].lens;
    const double *params = rig_values(rig, camera, PART_LENS),
                 *normal = rig_values(rig, camera, PART_NORMAL);
    double ray[3], by_pixel[6], basis[2][3], weights[TERMS];
    pixel_slopes slopes;
    lens_unproject(lens, params, 1, pixel, ray, by_pixel);
    lens_project_slopes(lens, params, 1, ray, &slopes);
    sphere_basis(normal, basis);
    const double gain = -norm3(ray) / dot3(normal, ray),
                 depth = -*rig_values(rig, camera, PART_DISTANCE) / dot3(normal, ray),
                 per_pixel[2] = {gain * depth * dot3(normal, by_pixel),
                                 gain * depth * dot3(normal, by_pixel + 3)};
    const int size = lens_size(lens);
    block_ref terms[TERMS]; /* a block, and a coordinate of it */
    for (int k = 0; k < size + 3; k++) {
        const camera_part part = k < size ? PART_LENS : k < size + 2 ? PART_NORMAL : PART_DISTANCE;
        terms[k] = (block_ref){camera_block(camera, part), k < size ? k : (k - size) % 2};
        weights[k] = part == PART_LENS ? -per_pixel[0] * slopes.by_params[k][0] -
                                             per_pixel[1] * slopes.by_params[k][1]
                     : part == PART_NORMAL ? gain * depth * dot3(basis[k - size], ray)
                                           : gain;
    }
    double variance = 0;
    for (int i = 0; i < size + 3; i++)
        for (int j = 0; j < size + 3; j++)
            variance += weights[i] * weights[j] *
                        spread_between(assessment, terms[i].set, (int)terms[i].index, terms[j].set,
                                       (int)terms[j].index);
    return (rayfit_height_error){depth * norm3(ray), sqrt(variance),
                                 hypot(per_pixel[0], per_pixel[1])};
}

/* Fills the distance of each point in use, and its pixel. Returns their number. */
static size_t measure_heights(const assessment *assessment, uint32_t camera, double *distances,
                              const double **pixels)
{
    const rig *rig = assessment->rig;
    rayfit_laser_result *laser = &assessment->cameras[camera].laser;
    const rayfit_plane *plane = &laser->in_camera;
    size_t count = 0;
    for (uint32_t b = rig->cameras[camera].first_board; b < rig->cameras[camera].end_board; b++) {
        const board *board = &rig->boards[b];
        board_point *hits = board->is_placed ? stripe_hits(rig, b, assessment->scratch) : NULL;
        double up[3], point[3];
        rotation_apply(rig->cam_from_target[b].rotation, (double[]){0, 0, 1}, up);
        for (uint32_t i = 0; hits && i < board->kept_stripe.count; i++) {
            const uint32_t row = subset_row(board->kept_stripe, i);
            if (isnan(hits[row][0]) ||
                (board->seen->stripe_weights && board->seen->stripe_weights[row] == 0))
                continue;
            pose_apply(&rig->cam_from_target[b], hits[row], point);
            const double across = dot3(plane->normal, point);
            laser->height_rms_m += pow((across + plane->distance) / across * dot3(up, point), 2);
            laser->angle_deg += fabs(plane->distance) / norm3(point);
            pixels[count] = board->seen->stripe[row];
            distances[count++] = norm3(point);
        }
    }
    laser->height_rms_m = sqrt(laser->height_rms_m / (double)count);
    laser->angle_deg = asin(fmin(laser->angle_deg / (double)count, 1)) * 180 / M_PI;
    return count;
}

void measure_laser(const assessment *assessment, uint32_t camera)
{
    rayfit_laser_result *laser = &assessment->cameras[camera].laser;
    if (laser->count == 0) return;
    double *distances = NEW(assessment->scratch, double, laser->count),
           *sorted = NEW(assessment->scratch, double, laser->count);
    const double **pixels = NEW(assessment->scratch, const double *, laser->count);
    if (assessment->scratch->failed) return;
    const size_t count = measure_heights(assessment, camera, distances, pixels);
    memcpy(sorted, distances, count * sizeof *sorted);
    for (int third = 0; third < COUNT_OF(laser->range); third++) {
        rayfit_height_error *out = &laser->range[third];
        const double low = quantile_of(sorted, count, third / 3.0),
                     high = quantile_of(sorted, count, (third + 1) / 3.0);
        out->distance_m = quantile_of(sorted, count, (third + 0.5) / 3);
        for (size_t i = 0, seen = 0; i < count; i++) {
            if (distances[i] < low || distances[i] > high || seen++ % (count / 3 / SAMPLES + 1))
                continue;
            const rayfit_height_error here = error_at(assessment, camera, pixels[i]);
            if (!(here.sigma_m <= out->sigma_m)) out->sigma_m = here.sigma_m;
            out->per_pixel_m = fmax(out->per_pixel_m, here.per_pixel_m);
        }
    }
    if (laser->angle_deg < SHALLOW_DEG)
        result_note(assessment->result, RAYFIT_WEAK, "shallow_laser",
                    "The laser of camera %s meets its rays at only %.1f degrees, so stripes that "
                    "fit the plane to %.2g mm measure heights %.2g mm off, and a pixel is worth "
                    "%.2g mm. Move the laser further from the camera.",
                    assessment->cameras[camera].name, laser->angle_deg, 1e3 * laser->rms_m,
                    1e3 * laser->height_rms_m, 1e3 * laser->range[1].per_pixel_m);
}
