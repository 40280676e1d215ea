/* What calibration is given. */
#pragma once

#include "base/intern.h"

#include <rayfit/calibrate.h>

enum { CORNER_LIMIT = 50000000, BOARD_LIMIT = 100000, CAMERA_LIMIT = 1000, NAME_LIMIT = 255 };

typedef struct corner {
    double board[3], pixel[2];
} corner;

/* How far a sighting's numbering can be trusted to be the board's. */
typedef enum board_origin {
    ORIGIN_KNOWN,
    ORIGIN_COLOURS, /* by which squares are dark, which a thermal camera may see the other way */
    ORIGIN_TURNS,   /* the board looks the same when turned */
    ORIGIN_FREE     /* a part of a board without markers, which may also be shifted */
} board_origin;

extern const char *const origin_names[]; /* ends with NULL */

/* One camera's look at the board in one view. */
typedef struct sighting {
    uint32_t camera, view;
    uint32_t count;
    corner *corners;
    uint32_t *points; /* each corner's number on the board */
    uint32_t highest_point;
    board_origin origin;
    double *weights; /* of the corners; NULL while all are 1 */
    uint32_t stripe_count;
    double (*stripe)[2];
    double *stripe_weights; /* likewise */
} sighting;

typedef struct robot_pose {
    const char *view; /* NULL where only its place in the list tells */
    rayfit_pose base_from_gripper;
    double written[6]; /* a position and three angles as the file had them, or zeros */
} robot_pose;

typedef struct image_size {
    int width, height; /* 0 where unknown */
} image_size;

static inline double image_diagonal(image_size size)
{
    return hypot(size.width, size.height);
}

struct rayfit_capture {
    arena memory;
    intern_table cameras, views, sighting_keys;
    image_size *sizes;
    sighting *sightings;
    uint32_t sighting_count;
    size_t corner_count, stripe_count;
    robot_pose *robot_poses;
    uint32_t robot_pose_count;
    rayfit_finding *notes; /* about how it was made, for its calibration to repeat */
    size_t note_count;
};

static inline const char *camera_name(const rayfit_capture *capture, uint32_t camera)
{
    return capture->cameras.keys[camera].bytes;
}

static inline const char *view_name(const rayfit_capture *capture, uint32_t view)
{
    return capture->views.keys[view].bytes;
}

/* `what` is "camera" or "view". */
rayfit_status check_name(const char *name, const char *what, rayfit_error *error);

/* Finds or adds the sighting. The pointer holds until the next is added. */
rayfit_status capture_sighting(rayfit_capture *capture, const char *camera, const char *view,
                               sighting **out, rayfit_error *error);

bool sighting_has_point(const sighting *sighting, uint32_t point);

rayfit_status capture_add_corner(rayfit_capture *capture, sighting *sighting, uint32_t point,
                                 const corner *corner, double weight, rayfit_error *error);
rayfit_status capture_add_stripe_point(rayfit_capture *capture, sighting *sighting,
                                       const double pixel[2], double weight, rayfit_error *error);
rayfit_status capture_add_robot_pose(rayfit_capture *capture, robot_pose row, rayfit_error *error);

/* Copies the finding. */
rayfit_status capture_add_note(rayfit_capture *capture, rayfit_finding note, rayfit_error *error);
