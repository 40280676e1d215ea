/* Reprojection on the static backend. The lens gives J = d pixel / d x for the point x = R X + t in
 * the camera's frame; the rest is closed form: dx/d twist = [-[x]x I] and dx/dX = R. */
#include "factors/reprojection.h"

#include "camera/project.h"

KERNEL void transform_points(const double r[9], const double t[3], const lanes *from, int stride,
                             int packs, lanes *to)
{
    for (int p = 0; p < packs; p++, from += stride, to += 3) {
        const lanes x = from[0], y = from[1], z = from[2];
        UNROLL
        for (int i = 0; i < 3; i++)
            to[i] = t[i] + r[3 * i] * x + r[3 * i + 1] * y + r[3 * i + 2] * z;
    }
}

static void close_seam(const lane_call *call, lens_type lens)
{
    for (int p = 0; p < call->packs; p++)
        for (int lane = 0; lane < LANES; lane++)
            call->rows[2 * p][lane] -=
                seam_jump(lens, call->blocks[0].values, call->rows[2 * p][lane]);
}

/* The rig's twist is the camera's through the adjoint of sensor_from_rig. */
static void add_rig_columns(const lane_call *call, lanes *by_twist)
{
    const pose sensor_from_rig = pose_load(call->blocks[1].values);
    double mixes[TWIST_SIZE][TWIST_SIZE];
    pose_adjoint(&sensor_from_rig, mixes);
    for (int k = 0; k < TWIST_SIZE; k++) {
        for (int row = 0; row < 2 * call->packs; row++) {
            lanes sum = {0};
            UNROLL
            for (int i = 0; i < TWIST_SIZE; i++)
                sum += mixes[k][i] * by_twist[i * call->stride + row];
            by_twist[(TWIST_SIZE + k) * call->stride + row] = sum;
        }
    }
}

/* Moves the points along the board's Z, which is the last column of `r`. */
KERNEL void bend_points(const lane_call *call, const double r[9], lanes (*shapes)[BEND_SIZE],
                        lanes *points)
{
    const reprojection *self = call->context;
    const double *bend = call->blocks[1 + chain_block_count(&self->chain)].values;
    for (int p = 0; p < call->packs; p++) {
        for (int k = 0; k < BEND_SIZE; k++)
            shapes[p][k] = BEND_SHAPE(&self->bend, k, call->data[5 * p + k]);
        for (int i = 0; i < 3; i++)
            points[3 * p + i] += r[3 * i + 2] * (bend[0] * shapes[p][0] + bend[1] * shapes[p][1]);
    }
}

KERNEL void reproject(const lane_call *call, bool own_point, bool is_bent, int data_size)
{
    const reprojection *self = call->context;
    const pose cam_from_target = chain_product(&self->chain, call->blocks + 1);
    const int packs = call->packs;
    const size_t stride = call->stride;
    double r[9];
    rotation_to_matrix(cam_from_target.rotation, r);
    lanes points[3 * CALL_PACKS];
    transform_points(r, cam_from_target.translation, own_point ? call->own : call->data,
                     own_point ? 3 : data_size, packs, points);
    lanes shapes[CALL_PACKS][BEND_SIZE];
    if (is_bent) bend_points(call, r, shapes, points);

    lanes *residual = call->rows, *by_own = residual + stride,
          *by_lens = by_own + (own_point ? 3 : 0) * stride;
    lanes *by_rotation = by_lens + lens_size(self->lens) * stride,
          *by_translation = by_rotation + 3 * stride;
    VARIANT(project_lanes)(
        self->lens, &(projection_job){call->blocks[0].values, points, packs, residual,
                                      call->derivatives ? by_lens : NULL, by_translation, stride});
    const lanes *observed = call->data + (own_point ? 0 : 3);
    for (int p = 0; p < packs; p++) {
        residual[2 * p] -= observed[p * data_size];
        residual[2 * p + 1] -= observed[p * data_size + 1];
    }
    if (lens_describe(self->lens)->projection == SPHERICAL) close_seam(call, self->lens);
    for (int row = 0, rows = call->derivatives ? 2 * packs : 0; row < rows; row++) {
        const lanes x[3] = {points[row / 2 * 3], points[row / 2 * 3 + 1], points[row / 2 * 3 + 2]};
        const lanes j[3] = {by_translation[row], by_translation[stride + row],
                            by_translation[2 * stride + row]};
        UNROLL
        for (int k = 0; k < 3; k++) {
            by_rotation[k * stride + row] =
                x[(k + 1) % 3] * j[(k + 2) % 3] - x[(k + 2) % 3] * j[(k + 1) % 3];
            if (own_point)
                by_own[k * stride + row] = j[0] * r[k] + j[1] * r[3 + k] + j[2] * r[6 + k];
        }
        for (int k = 0; is_bent && k < BEND_SIZE; k++)
            by_translation[(3 + k) * stride + row] =
                shapes[row / 2][k] * (j[0] * r[2] + j[1] * r[5] + j[2] * r[8]);
    }
    if (own_point && call->derivatives && self->chain.count == 2)
        add_rig_columns(call, by_rotation);
}

void VARIANT(corner_lanes)(const lane_call *call)
{
    reproject(call, false, false, 5);
}

void VARIANT(bent_corner_lanes)(const lane_call *call)
{
    reproject(call, false, true, 5);
}

void VARIANT(point_lanes)(const lane_call *call)
{
    reproject(call, true, false, 2);
}

void VARIANT(whitened_lanes)(const lane_call *call)
{
    const reprojection *self = call->context;
    reproject(call, true, false, 5);
    const int columns =
        call->derivatives ? 4 + lens_size(self->lens) + TWIST_SIZE * self->chain.count : 1;
    for (int c = 0; c < columns; c++) {
        for (int p = 0; p < call->packs; p++) {
            const lanes *root = call->data + 5 * p + 2;
            lanes *pair = call->rows + c * call->stride + 2 * p;
            pair[1] = root[1] * pair[0] + root[2] * pair[1];
            pair[0] *= root[0];
        }
    }
}
