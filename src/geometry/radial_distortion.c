#include "geometry/radial_distortion.h"

#include "base/small_matrix.h"

/* The rows h1 and h2 with u (h2 . p) = v (h1 . p): a null vector, by one step of inverse iteration
 * from the affine fit. */
static bool fit_radial_rows(const plane_match *matches, int count, const board_frame *frame,
                            double rows[6])
{
    double a[6][6] = {0}, trace = 0;
    memset(rows, 0, 6 * sizeof *rows);
    for (int i = 0; i < count; i++) {
        const double u = matches[i].ray[0], v = matches[i].ray[1];
        double p[3];
        board_frame_apply(frame, matches[i].board, p);
        const double row[6] = {-v * p[0], -v * p[1], -v, u * p[0], u * p[1], u};
        small_add_row(6, row, 0, (double *)a, NULL);
        add_scaled3(rows, u, p, rows);
        add_scaled3(rows + 3, v, p, rows + 3);
    }
    for (int i = 0; i < 6; i++)
        trace += a[i][i];
    for (int i = 0; i < 6; i++)
        a[i][i] += 1e-12 * trace;
    if (!small_solve(6, (double *)a, rows)) return false;
    const double size = sqrt((dot3(rows, rows) + dot3(rows + 3, rows + 3)) * count / trace);
    for (int i = 0; i < 6; i++)
        rows[i] /= size;
    return isfinite(size);
}

void division_add(division_system *system, const plane_match *matches, int count)
{
    enum { LEAST_MATCHES = 8 };
    if (count < LEAST_MATCHES) return;
    const board_frame frame = board_frame_of(matches, count);
    double rows[6];
    if (frame.is_collinear || !fit_radial_rows(matches, count, &frame, rows)) return;

    /* r (h3 . p) - lambda m r^2 = m, where m is the radial part of (h1 . p, h2 . p). */
    double a[4][4] = {0}, b[4] = {0};
    for (int i = 0; i < count; i++) {
        const double u = matches[i].ray[0], v = matches[i].ray[1], r = sqrt(u * u + v * v + 1e-18);
        double p[3];
        board_frame_apply(&frame, matches[i].board, p);
        const double m = (u * dot3(rows, p) + v * dot3(rows + 3, p)) / r;
        small_add_row(4, (double[]){r * p[0], r * p[1], r, -m * r * r}, m, (double *)a, b);
    }
    /* Eliminating h3 leaves this view's equation for lambda. */
    for (int pivot = 0; pivot < 3; pivot++) {
        if (!(a[pivot][pivot] > 0)) return;
        for (int i = pivot + 1; i < 4; i++) {
            const double factor = a[i][pivot] / a[pivot][pivot];
            for (int j = pivot; j < 4; j++)
                a[i][j] -= factor * a[pivot][j];
            b[i] -= factor * b[pivot];
        }
    }
    system->weight += a[3][3];
    system->target += b[3];
}

double division_solve(const division_system *system)
{
    return system->weight > 1e-14 ? system->target / system->weight : 0;
}
