#include "geometry/homography.h"

#include "base/small_matrix.h"
#include "lie/sphere.h"

board_frame board_frame_of(const plane_match *matches, int count)
{
    board_frame frame = {0};
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 2; k++)
            frame.centre[k] += matches[i].board[k];
    for (int k = 0; k < 2; k++)
        frame.centre[k] /= count;
    double xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < count; i++) {
        const double x = matches[i].board[0] - frame.centre[0],
                     y = matches[i].board[1] - frame.centre[1];
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    frame.scale = sqrt(count / (xx + yy));
    frame.is_collinear = !(xx * yy - xy * xy > 1e-6 * (xx + yy) * (xx + yy));
    return frame;
}

/* Rows: two axes across the rays' mean direction, then that direction. */
static void facing_frame(const plane_match *matches, int count, double axes[3][3])
{
    set3(axes[2], 0, 0, 0);
    for (int i = 0; i < count; i++)
        add_scaled3(axes[2], 1, matches[i].ray, axes[2]);
    normalize3(axes[2]);
    sphere_basis(axes[2], axes);
}

/* Sums of w p p' over the board points p, for the four weights w that the equations
 * z (h1 . p) = x (h3 . p) and z (h2 . p) = y (h3 . p) lead to. */
enum { ZZ, ZX, ZY, RADIAL, WEIGHTS };

static bool solve_moments(double moments[WEIGHTS][6], double h[9])
{
    static const int packed[3][3] = {{0, 1, 3}, {1, 2, 4}, {3, 4, 5}};
    double a[8][8] = {0};
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            a[i][j] = a[3 + i][3 + j] = moments[ZZ][packed[i][j]];
            if (i == 2) continue;
            a[6 + i][j] = -moments[ZX][packed[i][j]];
            a[6 + i][3 + j] = -moments[ZY][packed[i][j]];
            if (j < 2) a[6 + i][6 + j] = moments[RADIAL][packed[i][j]];
        }
        h[i] = moments[ZX][packed[i][2]];
        h[3 + i] = moments[ZY][packed[i][2]];
        h[6 + i] = -moments[RADIAL][packed[i][2]];
    }
    h[8] = 1; /* safe, since the board's centre lies near the axis */
    return small_solve(8, (double *)a, h);
}

bool homography_fit(const plane_match *matches, int count, double h[9])
{
    if (count < 4) return false;
    const board_frame frame = board_frame_of(matches, count);
    if (frame.is_collinear) return false;
    double axes[3][3], moments[WEIGHTS][6] = {0};
    facing_frame(matches, count, axes);
    for (int i = 0; i < count; i++) {
        double p[3], r[3];
        board_frame_apply(&frame, matches[i].board, p);
        matrix3_apply((const double *)axes, matches[i].ray, r);
        const double weights[WEIGHTS] = {r[2] * r[2], r[2] * r[0], r[2] * r[1],
                                         r[0] * r[0] + r[1] * r[1]};
        const double products[6] = {p[0] * p[0], p[0] * p[1], p[1] * p[1], p[0], p[1], 1};
        for (int w = 0; w < WEIGHTS; w++)
            for (int k = 0; k < 6; k++)
                moments[w][k] += weights[w] * products[k];
    }
    if (!solve_moments(moments, h)) return false;
    const double s = frame.scale,
                 from_board[9] = {s, 0, -s * frame.centre[0], 0, s, -s * frame.centre[1], 0, 0, 1};
    const double turn_back[9] = {axes[0][0], axes[1][0], axes[2][0], axes[0][1], axes[1][1],
                                 axes[2][1], axes[0][2], axes[1][2], axes[2][2]};
    matrix3_multiply(h, from_board, h);
    matrix3_multiply(turn_back, h, h);
    return true;
}

/* H ~ [r1 r2 t]. The rotation is made orthogonal about the points' centre, which stays in place. */
bool pose_from_plane(const plane_match *matches, int count, pose *out)
{
    double h[9];
    if (!homography_fit(matches, count, h)) return false;
    double first[3] = {h[0], h[3], h[6]}, second[3] = {h[1], h[4], h[7]}, normal[3];
    const double scale = 1 / sqrt(norm3(first) * norm3(second));
    normalize3(first);
    normalize3(second);
    cross3(first, second, normal);
    const double matrix[9] = {first[0],  second[0], normal[0], first[1], second[1],
                              normal[1], first[2],  second[2], normal[2]};
    if (!rotation_from_matrix(matrix, out->rotation)) return false;

    const board_frame frame = board_frame_of(matches, count);
    double seen[3], turned[3];
    matrix3_apply(h, (double[]){frame.centre[0], frame.centre[1], 1}, seen);
    rotation_apply(out->rotation, (double[]){frame.centre[0], frame.centre[1], 0}, turned);
    scale3(scale, seen, seen);
    add_scaled3(seen, -1, turned, out->translation);
    return true;
}
