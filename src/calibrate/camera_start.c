/* Starting values for one camera: distortion, homographies, Zhang's closed form, then poses. */
#include "base/random.h"
#include "base/small_matrix.h"
#include "calibrate/calibration.h"
#include "camera/project.h"
#include "geometry/radial_distortion.h"
#include "geometry/zhang.h"

enum { LEAST_VIEWS = 3 };

/* A lens in closed form. Pixels are centred on the image and divided by `unit`. */
typedef struct lens_guess {
    double centre[2], unit;
    double lambda; /* see radial_distortion.h */
    double k[4];   /* fx fy cx cy */
    double widest; /* the largest radius seen */
} lens_guess;

/* One corner from each stretch of the table, at an irregular place so as not to follow a row. */
static void draw_sample(const sighting *sighting, uint64_t seed, corner_sample *sample)
{
    sample->count = MIN(sighting->count, SAMPLE_SIZE);
    for (uint32_t i = 0; i < sample->count; i++) {
        const uint32_t begin = i * sighting->count / sample->count,
                       end = (i + 1) * sighting->count / sample->count;
        sample->rows[i] =
            begin + (uint32_t)((hash_mix(seed * SAMPLE_SIZE + i) >> 32) * (end - begin) >> 32);
    }
}

static int match_sample(const sighting *sighting, const corner_sample *sample,
                        const lens_guess *guess, plane_match *matches)
{
    const double scale = 1 / guess->unit;
    for (uint32_t i = 0; i < sample->count; i++) {
        const corner *corner = &sighting->corners[sample->rows[i]];
        const double u = (corner->pixel[0] - guess->centre[0]) * scale,
                     v = (corner->pixel[1] - guess->centre[1]) * scale;
        matches[i] = (plane_match){{corner->board[0], corner->board[1]},
                                   {u, v, 1 + guess->lambda * (u * u + v * v)}};
    }
    return (int)sample->count;
}

static bool is_plausible(const double k[4])
{
    return fabs(k[0] / k[1] - 1) < 0.05 && hypot(k[2], k[3]) < 0.25;
}

/* Zhang's full solution is unstable on weak views, so it is taken only where it is near an
 * ordinary camera or nothing else is found. */
static void choose_focal(const zhang_system *system, double k[4])
{
    double full[4];
    const bool has_full = zhang_solve(system, full), has_centred = zhang_solve_centred(system, k);
    if (has_full && (is_plausible(full) || !has_centred))
        memcpy(k, full, sizeof full);
    else if (!has_centred)
        memcpy(k, (double[]){1.5, 1.5, 0, 0}, sizeof full);
}

static double ray_of(const lens_guess *guess, double u, double v, double ray[3])
{
    const double z = 1 + guess->lambda * (u * u + v * v);
    set3(ray, (u - guess->k[2] * z) / guess->k[0], (v - guess->k[3] * z) / guess->k[1], z);
    return z;
}

/* Fits the model's first two coefficients to the guess, along one radius. */
static void match_distortion(const lens_guess *guess, rig_camera *camera)
{
    enum { POINTS = 8, TERMS = 2 };
    const double probe = 1e-3;
    double rays[POINTS][3], pixels[TERMS + 1][POINTS][2], radii[POINTS];
    int count = 0;
    for (; count < POINTS; count++) {
        radii[count] = guess->widest * (count + 1) / POINTS;
        set3(rays[count], radii[count] / guess->k[0], 0,
             1 + guess->lambda * radii[count] * radii[count]);
        /* A polynomial in the tangent is no use much further out. */
        if (lens_descriptions[camera->lens.model].projection == PERSPECTIVE &&
            rays[count][0] > 1.7 * rays[count][2])
            break;
    }
    int terms = 0;
    while (terms < MIN(TERMS, lens_descriptions[camera->lens.model].coefficients) &&
           !camera->fixed[FIRST_COEFFICIENT + terms])
        terms++;
    for (int t = 0; t <= terms; t++) {
        double params[LENS_SIZE_LIMIT] = {guess->k[0], guess->k[0]};
        if (t) params[FIRST_COEFFICIENT + t - 1] = probe;
        lens_project(camera->lens, params, (size_t)count, (const double *)rays,
                     (double *)pixels[t]);
    }
    double a[TERMS * TERMS] = {0}, b[TERMS] = {0};
    for (int i = 0; i < count; i++) {
        double row[TERMS] = {0};
        for (int t = 0; t < terms; t++)
            row[t] = (pixels[t + 1][i][0] - pixels[0][i][0]) / probe;
        small_add_row(terms, row, radii[i] - pixels[0][i][0], a, b);
    }
    if (small_solve(terms, a, b)) memcpy(camera->params + FIRST_COEFFICIENT, b, terms * sizeof *b);
}

static lens_guess guess_lens(const rig *rig, uint32_t camera, const corner_sample *samples)
{
    const image_size size = rig->cameras[camera].size;
    const uint32_t *numbers = rig->camera_sightings.items + rig->camera_sightings.begin[camera];
    const uint32_t count =
        rig->camera_sightings.begin[camera + 1] - rig->camera_sightings.begin[camera];
    lens_guess guess = {{(size.width - 1) / 2.0, (size.height - 1) / 2.0},
                        hypot(size.width, size.height) / 2};
    plane_match matches[SAMPLE_SIZE];

    division_system division = {0};
    for (uint32_t i = 0; i < count; i++) {
        const int matched =
            match_sample(&rig->capture->sightings[numbers[i]], &samples[i], &guess, matches);
        division_add(&division, matches, matched);
        for (int m = 0; m < matched; m++)
            guess.widest = MAX(guess.widest, dot3(matches[m].ray, matches[m].ray) - 1);
    }
    guess.widest = sqrt(guess.widest);
    guess.lambda = division_solve(&division);

    zhang_system zhang = {0};
    for (uint32_t i = 0; i < count; i++) {
        double h[9];
        if (homography_fit(
                matches,
                match_sample(&rig->capture->sightings[numbers[i]], &samples[i], &guess, matches),
                h))
            zhang_add(&zhang, h);
    }
    choose_focal(&zhang, guess.k);
    return guess;
}

static bool place_board(const sighting *sighting, const corner_sample *sample,
                        const lens_guess *guess, pose *out)
{
    plane_match matches[SAMPLE_SIZE];
    const int count = match_sample(sighting, sample, guess, matches);
    double height = 0;
    for (int i = 0; i < count; i++) {
        ray_of(guess, matches[i].ray[0], matches[i].ray[1], matches[i].ray);
        height += sighting->corners[sample->rows[i]].board[2] / count;
    }
    if (!pose_from_plane(matches, count, out)) return false;
    *out = pose_multiply(*out, (pose){{0, 0, 0, 1}, {0, 0, -height}});
    return true;
}

rayfit_status start_camera(calibration *job, uint32_t number, corner_sample *samples)
{
    rig *rig = &job->rig;
    rig_camera *camera = &rig->cameras[number];
    const uint32_t *numbers = rig->camera_sightings.items + rig->camera_sightings.begin[number];
    const uint32_t count =
        rig->camera_sightings.begin[number + 1] - rig->camera_sightings.begin[number];
    for (uint32_t i = 0; i < count; i++)
        draw_sample(&rig->capture->sightings[numbers[i]], i, &samples[i]);

    const lens_guess guess = guess_lens(rig, number, samples);
    for (int i = 0; i < 2; i++) {
        camera->params[FX + i] = guess.k[i] * guess.unit;
        camera->params[CX + i] =
            guess.centre[i] + (camera->fixed[CX + i] ? 0 : guess.k[2 + i] * guess.unit);
    }
    match_distortion(&guess, camera);

    uint32_t placed = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t s = numbers[i];
        rig->is_used[s] =
            place_board(&rig->capture->sightings[s], &samples[i], &guess, &rig->cam_from_target[s]);
        placed += rig->is_used[s];
    }
    if (placed >= LEAST_VIEWS) return RAYFIT_OK;
    return RESULT_FAIL(
        job->result, "too_few_views",
        "Camera %s has %u usable views of %u, and needs at least %d. A view needs 4 corners that "
        "are not on one line. Add views with the board at different tilts.",
        camera_name(rig->capture, number), placed, count, LEAST_VIEWS);
}
