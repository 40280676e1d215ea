#include "geometry/zhang.h"

#include "base/small_matrix.h"

/* a' B b as a row over the unknowns. */
static void bilinear_row(const double a[3], const double b[3], double row[5])
{
    row[0] = a[0] * b[0];
    row[1] = a[1] * b[1];
    row[2] = a[0] * b[2] + a[2] * b[0];
    row[3] = a[1] * b[2] + a[2] * b[1];
    row[4] = a[2] * b[2];
}

void zhang_add(zhang_system *system, const double h[9])
{
    const double scale =
        1 / sqrt(h[0] * h[0] + h[1] * h[1] + h[3] * h[3] + h[4] * h[4] + h[6] * h[6] + h[7] * h[7]);
    double first[3], second[3], sum[3], difference[3], row[5];
    for (int i = 0; i < 3; i++) {
        first[i] = scale * h[3 * i];
        second[i] = scale * h[3 * i + 1];
        sum[i] = (first[i] + second[i]) / 2;
        difference[i] = first[i] - second[i];
    }
    bilinear_row(first, second, row);
    small_add_row(5, row, 0, system->normal, NULL);
    bilinear_row(sum, difference, row);
    small_add_row(5, row, 0, system->normal, NULL);
}

bool zhang_solve(const zhang_system *system, double k[4])
{
    double a[16], b[4]; /* B22 B13 B23 B33, with B11 = 1 */
    for (int i = 0; i < 4; i++) {
        memcpy(a + 4 * i, system->normal + 5 * (i + 1) + 1, sizeof b);
        b[i] = -system->normal[i + 1];
    }
    if (!small_solve(4, a, b)) return false;
    const double fx_squared = b[3] - b[1] * b[1] - b[2] * b[2] / b[0];
    if (!(b[0] > 0 && fx_squared > 0)) return false;
    k[0] = sqrt(fx_squared);
    k[1] = sqrt(fx_squared / b[0]);
    k[2] = -b[1];
    k[3] = -b[2] / b[0];
    return true;
}

bool zhang_solve_centred(const zhang_system *system, double k[4])
{
    const double f_squared = -(system->normal[4] + system->normal[9]) / system->normal[24];
    if (!(f_squared > 0 && isfinite(f_squared))) return false;
    k[0] = k[1] = sqrt(f_squared);
    k[2] = k[3] = 0;
    return true;
}
