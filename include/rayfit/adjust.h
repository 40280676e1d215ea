/** Bundle adjustment, and pose graphs. */
#ifndef RAYFIT_ADJUST_H
#define RAYFIT_ADJUST_H

#include <rayfit/reconstruction.h>

/** Refines cameras, poses and points in place, and leaves them as they were if it fails. The option
 *  "analyse" fills the result's `analysis`, and "from_tracks" starts without poses and points.
 *  @return RAYFIT_OK, or RAYFIT_ERR_DATA for the verdict "failed"; both give a result. */
RAYFIT_API rayfit_status rayfit_adjust(rayfit_reconstruction *reconstruction,
                                       const rayfit_options *options, rayfit_result **out,
                                       rayfit_error *error);

/** Has rayfit_adjust() save its state to one file as it goes, or go on from one that was saved for
 *  the same input, or both. Either may be NULL, and they may be the same. */
RAYFIT_API rayfit_status rayfit_options_set_checkpoint(rayfit_options *options, const char *save_to,
                                                       const char *resume_from,
                                                       rayfit_error *error);

/** Each writes a part of the analysis that came from adjusting this reconstruction: poses.csv,
 *  points.csv and intrinsics.csv in `folder`, which must exist; a Matrix Market file; a g2o file.
 */
RAYFIT_API rayfit_status rayfit_analysis_write_covariance(
    const rayfit_result *result, const rayfit_reconstruction *reconstruction, const char *folder,
    rayfit_error *error);
RAYFIT_API rayfit_status rayfit_analysis_write_information(const rayfit_result *result,
                                                           const char *path, rayfit_error *error);
RAYFIT_API rayfit_status rayfit_analysis_write_pose_graph(
    const rayfit_result *result, const rayfit_reconstruction *reconstruction, const char *path,
    rayfit_error *error);

/** The 3-sigma ellipsoid of a covariance: its half axes, longest first, and the rotation that takes
 *  x, y and z to them. */
RAYFIT_API void rayfit_ellipsoid(const double covariance[9], double half_axes[3],
                                 double rotation[4]);

/** One standard deviation of a point, as the RMS over the scene, in the unit of "distance". */
typedef struct rayfit_precision {
    double arc_deg;
    int cameras;
    double spacing; /**< between neighbouring cameras */
    double sigma, sigma_worst,
        sigma_best; /**< over all three axes; along the worst, and the best */
} rayfit_precision;

typedef struct rayfit_plan {
    rayfit_precision given;
    /** With the option "precision_wanted": the least arc that meets it with the given cameras, and
     *  the fewest cameras on the given arc. `cameras` is 0 where nothing does. */
    rayfit_precision by_arc, by_cameras;
    int has_goal; /**< whether that option was given */
} rayfit_plan;

/** Predicts how exactly cameras on an arc place the points that all of them see. */
RAYFIT_API rayfit_status rayfit_plan_capture(const rayfit_options *options, rayfit_plan *out,
                                             rayfit_error *error);

#endif
