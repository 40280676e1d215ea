/* Poses acting on dual numbers, for residuals on the dynamic backend. */
#include "base/num_dynamic.h"

static void cross(const num a[3], const num b[3], num out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = sub(mul(a[(i + 1) % 3], b[(i + 2) % 3]), mul(a[(i + 2) % 3], b[(i + 1) % 3]));
}

/* `direction` is 1 for the quaternion's rotation and -1 for its inverse. */
static void rotate(const num q[4], double direction, const num point[3], num out[3])
{
    num once[3], twice[3];
    cross(q, point, once);
    cross(q, once, twice);
    const num w = rayfit_scale(direction, q[3]);
    for (int i = 0; i < 3; i++)
        out[i] = add(point[i], rayfit_scale(2, add(mul(w, once[i]), twice[i])));
}

void rayfit_transform(const rayfit_dual pose[7], const rayfit_dual point[3], rayfit_dual out[3])
{
    rotate(pose, 1, point, out);
    for (int i = 0; i < 3; i++)
        out[i] = add(out[i], pose[4 + i]);
}

void rayfit_transform_inverse(const rayfit_dual pose[7], const rayfit_dual point[3],
                              rayfit_dual out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = sub(point[i], pose[4 + i]);
    rotate(pose, -1, out, out);
}
