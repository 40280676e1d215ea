#include "model/lens_change.h"

#include "base/small_matrix.h"
#include "camera/project.h"

/* The radial terms, which are linear in the ray's radius or for NVM in the pixel's. */
static void fit_radial(rayfit_camera *to, double (*rays)[3], double (*wanted)[2], size_t count)
{
    const lens_type lens = camera_lens(to);
    const int terms = MIN(2, lens_describe(lens)->coefficients);
    double matrix[4], normal[4] = {0}, found[2] = {0};
    lens_matrix(lens, to->params, matrix);
    for (size_t i = 0; i < count; i++) {
        const double ideal = hypot(rays[i][0], rays[i][1]) / rays[i][2],
                     seen = hypot((wanted[i][0] - matrix[CX]) / matrix[FX],
                                  (wanted[i][1] - matrix[CY]) / matrix[FY]);
        const double from = lens.model == LENS_NVM ? seen : ideal;
        if (isfinite(ideal))
            small_add_row(terms, (double[]){pow(from, 3), pow(from, 5)}, ideal + seen - 2 * from,
                          normal, found);
    }
    const bool is_solved = small_solve(terms, normal, found);
    for (int k = 0; k < terms; k++)
        to->params[lens_describe(lens)->focal + k] = is_solved ? found[k] : 0;
}

static double furthest_move(const rayfit_camera *to, double (*rays)[3], double (*wanted)[2],
                            double (*moved)[2], size_t count, bool skips_lost)
{
    double furthest = 0;
    lens_project(camera_lens(to), to->params, count, (const double *)rays, (double *)moved);
    for (size_t i = 0; i < count; i++) {
        const double move =
            rays[i][2] > 0 ? hypot(moved[i][0] - wanted[i][0], moved[i][1] - wanted[i][1]) : NAN;
        if (isnan(move) && !(skips_lost && isnan(rays[i][2]))) return NAN;
        furthest = fmax(furthest, move);
    }
    return furthest;
}

double change_lens(const rayfit_camera *from, rayfit_camera *to, const uint32_t *rows, size_t count,
                   double *pixels, arena *scratch)
{
    double(*rays)[3] = arena_array(scratch, count, sizeof *rays),
    (*wanted)[2] = arena_array(scratch, count, sizeof *wanted),
    (*moved)[2] = arena_array(scratch, count, sizeof *moved), old[4], matrix[4];
    if (scratch->failed) return 0;
    const rayfit_camera wanted_centre = *to;
    const int centre = lens_centre_index(camera_lens(to));
    lens_copy_by_name(camera_lens(from), from->params, camera_lens(to), to->params);
    if (centre >= 0) memcpy(to->params + centre, wanted_centre.params + centre, 2 * sizeof(double));
    lens_matrix(camera_lens(from), from->params, old);
    lens_matrix(camera_lens(to), to->params, matrix);
    for (size_t i = 0; i < count; i++)
        memcpy(wanted[i], pixels + (size_t)2 * rows[i], sizeof *wanted);
    lens_unproject(camera_lens(from), from->params, count, (const double *)wanted, (double *)rays,
                   NULL);
    for (size_t i = 0; i < 2 * count; i++)
        wanted[i / 2][i % 2] += matrix[CX + i % 2] - old[CX + i % 2];
    const bool is_exact = furthest_move(to, rays, wanted, moved, count, true) < 1e-7;
    if (!is_exact) fit_radial(to, rays, wanted, count);
    const double furthest = is_exact ? 0 : furthest_move(to, rays, wanted, moved, count, false);
    for (size_t i = 0; i < count; i++)
        memcpy(pixels + (size_t)2 * rows[i], is_exact ? wanted[i] : moved[i], sizeof *wanted);
    return furthest;
}
