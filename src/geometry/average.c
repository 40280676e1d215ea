#include "geometry/average.h"

#include "base/quantile.h"
#include "base/small_matrix.h"

static double median_misalignment(const pose *poses, size_t count, const pose *from,
                                  double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = 1 - rotation_alignment(poses[i].rotation, from->rotation);
    return median_of(scratch, count);
}

pose pose_average(const pose *poses, size_t count, double *scratch)
{
    enum { CANDIDATES = 8 };
    const pose *centre = poses;
    double least = INFINITY;
    for (size_t i = 0; i < count; i += (count + CANDIDATES - 1) / CANDIDATES) {
        const double spread = median_misalignment(poses, count, &poses[i], scratch);
        if (spread < least) centre = &poses[i];
        least = fmin(least, spread);
    }
    pose mean = {0};
    double used = 0;
    for (const pose *pose = poses; pose < poses + count; pose++) {
        const double agreement =
            dot3(pose->rotation, centre->rotation) + pose->rotation[3] * centre->rotation[3];
        if (1 - fabs(agreement) > 9 * least + 1e-12) continue; /* three times the median angle */
        for (int k = 0; k < 4; k++)
            mean.rotation[k] += agreement < 0 ? -pose->rotation[k] : pose->rotation[k];
        add_scaled3(mean.translation, 1, pose->translation, mean.translation);
        used++;
    }
    rotation_normalize(mean.rotation);
    scale3(1 / used, mean.translation, mean.translation);
    return mean;
}

void plane_fit_add(plane_fit *fit, const double point[3], double weight)
{
    fit->weight += weight;
    add_scaled3(fit->sum, weight, point, fit->sum);
    for (int i = 0; i < 3; i++)
        add_scaled3(fit->products + 3 * i, weight * point[i], point, fit->products + 3 * i);
}

void plane_fit_solve(const plane_fit *fit, double normal[3], double *distance, double extents[3])
{
    double centre[3], scatter[9], axes[9];
    scale3(1 / fit->weight, fit->sum, centre);
    for (int k = 0; k < 9; k++)
        scatter[k] = fit->products[k] / fit->weight - centre[k / 3] * centre[k % 3];
    small_eigen(3, scatter, extents, axes);
    scale3(dot3(axes, centre) < 0 ? -1 : 1, axes, normal);
    *distance = -dot3(normal, centre);
    for (int k = 0; k < 3; k++)
        extents[k] = sqrt(fmax(extents[k], 0));
}
