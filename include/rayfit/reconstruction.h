/** Cameras, images and points, and the files that other tools keep them in. */
#ifndef RAYFIT_RECONSTRUCTION_H
#define RAYFIT_RECONSTRUCTION_H

#include <rayfit/options.h>
#include <rayfit/result.h>
#include <rayfit/team.h>

#define RAYFIT_NONE UINT32_MAX

typedef enum rayfit_prior_kind {
    RAYFIT_PRIOR_POSITION,      /**< of image `first`'s centre */
    RAYFIT_PRIOR_GRAVITY,       /**< the world's -z in image `first`'s frame, of unit length */
    RAYFIT_PRIOR_CONTROL_POINT, /**< the place of point `first` */
    RAYFIT_PRIOR_DISTANCE       /**< between points `first` and `second`; one value and sigma */
} rayfit_prior_kind;

typedef struct rayfit_prior {
    rayfit_prior_kind kind;
    uint32_t first, second;
    double value[3], sigma[3];
} rayfit_prior;

/** Cameras look along +z, with y down. Fill the arrays with your own memory, or have
 *  rayfit_reconstruction_read() make them. All from `frame_count` on may be zero. */
typedef struct rayfit_reconstruction {
    size_t camera_count, image_count, point_count, observation_count;
    rayfit_camera *cameras;
    uint32_t *image_camera; /**< images may share a camera; NULL in a pose graph, which has none */
    rayfit_pose *cam_from_world;
    double *points; /**< x y z each */
    uint32_t *observation_image, *observation_point;
    double *observation_pixel; /**< u v each */

    /** With rigs, cam_from_world is only written: it is sensor_from_rig times rig_from_world. */
    size_t frame_count, sensor_count;
    rayfit_pose *rig_from_world, *sensor_from_rig;
    uint32_t *image_frame, *image_sensor; /**< the latter RAYFIT_NONE for a rig's own camera */

    uint8_t *image_is_fixed, *point_is_fixed; /**< an image holds its whole frame */
    double *observation_covariance;           /**< uu uv vv each, in squared pixels */
    size_t prior_count, edge_count;
    rayfit_prior *priors;
    rayfit_pose_edge *edges;

    /** What files and findings call things. Without ids, their indices serve. */
    uint64_t *camera_ids, *image_ids, *point_ids;
    const char **image_names;
    uint32_t *observation_keypoint; /**< its number among the image's features */
    uint8_t *point_colours;         /**< red, green and blue each */
    double *point_errors;           /**< the mean in pixels, which an adjustment updates */
    struct rayfit_source *source;   /**< the rest of the file; the library's alone */
} rayfit_reconstruction;

/** Reads a COLMAP folder, or a Bundler, NVM, g2o or BAL file, which may be compressed. */
RAYFIT_API rayfit_status rayfit_reconstruction_read(const char *path, rayfit_reconstruction **out,
                                                    rayfit_error *error);

/** Every rank reads the same COLMAP folder or BAL file, and gets all cameras and images but only
 *  some points, with their observations. From then on, all ranks must pass their shares to the same
 *  functions in the same order, and all get the same status and message. `team` is copied; with
 *  NULL or one rank this is the function above, but for obeying the option "threads". */
RAYFIT_API rayfit_status rayfit_reconstruction_read_share(const char *path,
                                                          const rayfit_options *options,
                                                          const rayfit_team *team,
                                                          rayfit_reconstruction **out,
                                                          rayfit_error *error);

/** Each adds a table (docs/adjustment.md) to a reconstruction that the library made. */
RAYFIT_API rayfit_status rayfit_reconstruction_read_priors(rayfit_reconstruction *reconstruction,
                                                           rayfit_prior_kind kind, const char *path,
                                                           rayfit_error *error);
RAYFIT_API rayfit_status rayfit_reconstruction_read_covariances(
    rayfit_reconstruction *reconstruction, const char *path, rayfit_error *error);

/** Replaces `path` atomically. The format is the option "to", or else that of the name's ending, or
 *  else the one it was read from. Findings say what the format cannot hold. They are added to
 *  `*report`, or if that is NULL to a new result; `report` itself may be NULL. */
RAYFIT_API rayfit_status rayfit_reconstruction_write(const rayfit_reconstruction *reconstruction,
                                                     const char *path,
                                                     const rayfit_options *options,
                                                     rayfit_result **report, rayfit_error *error);

/** Refuses a format that the function above would refuse, so that no solve is wasted. */
RAYFIT_API rayfit_status
rayfit_reconstruction_check_output(const rayfit_reconstruction *reconstruction, const char *path,
                                   const rayfit_options *options, rayfit_error *error);

/** Only for a reconstruction that the library made. */
RAYFIT_API void rayfit_reconstruction_destroy(rayfit_reconstruction *reconstruction);

#endif
