#include "base/random.h"
#include "lie/pose.h"
#include "support/check.h"

static void assert_same_pose(pose a, pose b, double tolerance)
{
    assert_near(pose_angle(pose_multiply(pose_inverse(a), b)), 0, tolerance);
    assert_near(distance(a.translation, b.translation, 3), 0, tolerance);
}

TEST(rotations_round_trip_at_every_angle)
{
    static const double angles[] = {0, 1e-12, 1e-6, 0.3, 2.5, M_PI - 1e-9, M_PI};
    random_source random = {1};
    for (int trial = 0; trial < 700; trial++) {
        double vector[3], matrix[9];
        random_normal3(&random, 1, vector);
        scale3(angles[trial % 7] / norm3(vector), vector, vector);
        const pose turn = pose_from_vectors(vector, (double[]){0, 0, 0});
        pose back = POSE_IDENTITY;
        rotation_to_matrix(turn.rotation, matrix);
        assert_true(rotation_from_matrix(matrix, back.rotation));
        assert_same_pose(turn, back, 1e-14);
        rotation_log(back.rotation, vector);
        assert_same_pose(turn, pose_from_vectors(vector, turn.translation), 1e-14);
    }
}

TEST(a_mirror_is_no_rotation)
{
    double q[4];
    assert_false(rotation_from_matrix((double[]){1, 0, 0, 0, 1, 0, 0, 0, -1}, q));
}

TEST(exp_is_a_screw_motion)
{
    /* A quarter circle of radius 1, driven forward along x while turning about z. */
    assert_same_pose(pose_exp((double[]){0, 0, M_PI / 2, M_PI / 2, 0, 0}),
                     (pose){{0, 0, M_SQRT1_2, M_SQRT1_2}, {1, 1, 0}}, 1e-15);
    /* Two halves make the whole, across the switch from the series to the closed form. */
    const pose half = pose_exp((double[]){0.0004, 0.0005, -0.0003, 1, 2, 3});
    assert_same_pose(pose_multiply(half, half),
                     pose_exp((double[]){0.0008, 0.001, -0.0006, 2, 4, 6}), 1e-14);
}

RUN_TESTS(CASE(rotations_round_trip_at_every_angle), CASE(a_mirror_is_no_rotation),
          CASE(exp_is_a_screw_motion))
