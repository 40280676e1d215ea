#include "geometry/handeye.h"

#include "base/small_matrix.h"

motion_spread handeye_spread(const pose *a, size_t count)
{
    double mean[9] = {0}, r[9], gram[9] = {0}, values[3], vectors[9];
    for (size_t i = 0; i < count; i++) {
        rotation_to_matrix(a[i].rotation, r);
        for (int k = 0; k < 9; k++)
            mean[k] += r[k] / (double)count;
    }
    for (int row = 0; row < 3; row++)
        small_add_row(3, mean + 3 * row, 0, gram, NULL);
    small_eigen(3, gram, values, vectors);
    return (motion_spread){sqrt(fmax(1 - values[2], 0)), {vectors[6], vectors[7], vectors[8]}};
}

static bool solve_rotation(const pose *a, const pose *b, size_t count, double q[4])
{
    double sum[9][9] = {0}, gram[81] = {0}, values[9], vectors[9][9], ra[9], rb[9];
    for (size_t i = 0; i < count; i++) {
        rotation_to_matrix(a[i].rotation, ra);
        rotation_to_matrix(b[i].rotation, rb);
        for (int y = 0; y < 9; y++)
            for (int x = 0; x < 9; x++)
                sum[y][x] += ra[y - y % 3 + x / 3] * rb[x % 3 * 3 + y % 3];
    }
    for (int y = 0; y < 9; y++)
        small_add_row(9, sum[y], 0, gram, NULL);
    small_eigen(9, gram, values, (double *)vectors);
    const double scale = 1 / cbrt(matrix3_cofactors(vectors[8], ra));
    for (int k = 0; k < 9; k++)
        vectors[8][k] *= scale;
    return rotation_from_matrix(vectors[8], q);
}

/* R_A t_X - t_Y + s R_A R_X t_B = -t_A, for t_X, t_Y and, with 7 unknowns, s. */
static bool solve_translations(const pose *a, const pose *b, size_t count, const double q[4],
                               int unknowns, double out[7])
{
    double normal[49] = {0}, r[9], carried[3];
    memset(out, 0, 7 * sizeof *out);
    for (size_t i = 0; i < count; i++) {
        rotation_to_matrix(a[i].rotation, r);
        rotation_apply(q, b[i].translation, carried);
        matrix3_apply(r, carried, carried);
        for (int k = 0; k < 3; k++) {
            const double row[7] = {r[3 * k],  r[3 * k + 1], r[3 * k + 2], -(k == 0),
                                   -(k == 1), -(k == 2),    carried[k]};
            small_add_row(unknowns, row, -a[i].translation[k] - (unknowns == 7 ? 0 : carried[k]),
                          normal, out);
        }
    }
    /* Settles what the motion leaves free: offsets at zero, and the scale at one. */
    for (int k = 0; k < unknowns; k++) {
        const double pull = 1e-11 * (k < 6 ? (double)count : normal[48]);
        normal[k * (unknowns + 1)] += pull;
        out[k] += k == 6 ? pull : 0;
    }
    return small_solve(unknowns, normal, out);
}

bool handeye_solve(const pose *a, const pose *b, size_t count, pose *x)
{
    double translations[7];
    if (!solve_rotation(a, b, count, x->rotation) ||
        !solve_translations(a, b, count, x->rotation, 6, translations))
        return false;
    memcpy(x->translation, translations, sizeof x->translation);
    return true;
}

/* Both R_A R_X R_B = R_Y and R_A (R_X t_B + t_X) + t_A = t_Y are linear in the entries of X and Y.
 */
bool handeye_solve_degenerate(const pose *a, const pose *b, size_t count, pose *x)
{
    enum { RX = 0, RY = 9, TX = 18, TY = 21, N = 24 };
    double normal[N * N] = {0}, solution[N] = {0}, ra[9], rb[9], cofactors[9];
    const double reach = norm3(b->translation);
    for (size_t i = 0; i < count; i++) {
        rotation_to_matrix(a[i].rotation, ra);
        rotation_to_matrix(b[i].rotation, rb);
        for (int entry = 0; entry < 12; entry++) {
            const int r = entry / 4, c = entry % 4;
            double row[N] = {0};
            for (int k = 0; k < 9; k++)
                row[RX + k] = ra[3 * r + k / 3] *
                              (c < 3 ? rb[k % 3 * 3 + c] : b[i].translation[k % 3] / reach);
            row[c < 3 ? RY + 3 * r + c : TY + r] = -1;
            if (c == 3) memcpy(row + TX, ra + 3 * r, 3 * sizeof *row);
            small_add_row(N, row, c < 3 ? 0 : -a[i].translation[r] / reach, normal, solution);
        }
    }
    for (int k = 0; k < N; k++)
        normal[k * (N + 1)] += 1e-5 * (double)count;
    if (!small_solve(N, normal, solution)) return false;
    /* Motion in a plane gives two axes of the rotation, and their cross product the third. */
    matrix3_cofactors(solution, cofactors);
    for (int k = 0; k < 9; k++)
        cofactors[k] += solution[k];
    scale3(reach, solution + TX, x->translation);
    return rotation_from_matrix(cofactors, x->rotation);
}

bool handeye_fit(const pose *a, const pose *b, size_t count, chain_fit *out)
{
    double solution[7], sum[9] = {0}, r[9];
    if (!solve_rotation(a, b, count, out->x.rotation) ||
        !solve_translations(a, b, count, out->x.rotation, 7, solution))
        return false;
    memcpy(out->x.translation, solution, sizeof out->x.translation);
    memcpy(out->y.translation, solution + 3, sizeof out->y.translation);
    out->scale = solution[6];
    for (size_t i = 0; i < count; i++) {
        rotation_to_matrix(pose_multiply(pose_multiply(a[i], out->x), b[i]).rotation, r);
        for (int k = 0; k < 9; k++)
            sum[k] += r[k];
    }
    return out->scale > 0 && rotation_from_matrix(sum, out->y.rotation);
}

static double squared_misfit(const pose *a, const pose *b, size_t count, const double q[4],
                             const double solution[7])
{
    double sum = 0, gap[3];
    for (size_t i = 0; i < count; i++) {
        rotation_apply(q, b[i].translation, gap);
        add_scaled3(solution, solution[6], gap, gap);
        pose_apply(&a[i], gap, gap);
        add_scaled3(gap, -1, solution + 3, gap);
        sum += dot3(gap, gap);
    }
    return sum;
}

static double scale_beyond(const pose *a, const pose *b, size_t count, const pose *x,
                           double least_sigmas)
{
    double scaled[7], plain[7];
    if (!solve_translations(a, b, count, x->rotation, 7, scaled) ||
        !solve_translations(a, b, count, x->rotation, 6, plain))
        return 1;
    plain[6] = 1;
    /* On an exact orbit about the board every scale fits, and rounding would pick one. */
    if (squared_misfit(a, b, count, x->rotation, plain) <
        1e-7 * (double)count * dot3(b->translation, b->translation))
        return 1;
    /* A robot's systematic errors can fake a scale that its motion barely shows. So the scale must
     * halve the misfit, or be some sigmas off where a sigma is under half a percent. */
    const double spare = fmax(3.0 * (double)count - 7, 1),
                 left = squared_misfit(a, b, count, x->rotation, scaled),
                 gain = squared_misfit(a, b, count, x->rotation, plain) - left,
                 sigmas = sqrt(gain * spare / left);
    return sigmas > least_sigmas * (1 + 3 / spare) &&
                   (gain > 3 * left || fabs(scaled[6] - 1) < 0.005 * sigmas)
               ? scaled[6]
               : 1;
}

double handeye_scale(const pose *a, const pose *b, size_t count, const pose *x)
{
    return scale_beyond(a, b, count, x, 5);
}

double handeye_likely_scale(const pose *a, const pose *b, size_t count, const pose *x)
{
    return scale_beyond(a, b, count, x, 2.3);
}
