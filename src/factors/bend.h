/* A board that bows along each of its sides: a parabola in X plus one in Y. Each of the two
 * parameters is how far the middle stands out toward the camera, against the two ends. */
#pragma once

#include "lie/pose.h"

enum { BEND_SIZE = 2 };

/* The rectangle that the board's corners span. */
typedef struct board_extent {
    double centre[2], half[2];
} board_extent;

typedef struct bend_frame {
    double centre[2], scale[2];
    double toward_camera; /* along Z: 1 or -1 */
} bend_frame;

static inline bend_frame bend_frame_of(const board_extent *extent, const pose *cam_from_target)
{
    double normal[3];
    rotation_apply(cam_from_target->rotation, (double[]){0, 0, 1}, normal);
    return (bend_frame){{extent->centre[0], extent->centre[1]},
                        {1 / extent->half[0], 1 / extent->half[1]},
                        dot3(normal, cam_from_target->translation) < 0 ? 1 : -1};
}

/* The change of Z for each unit of bend `k`, at that coordinate: a number, or lanes of them. */
#define BEND_SHAPE(frame, k, at)                                                               \
    ((frame)->toward_camera * (1 - ((at) - (frame)->centre[k]) * ((at) - (frame)->centre[k]) * \
                                       ((frame)->scale[k] * (frame)->scale[k])))

static inline double bend_height(const bend_frame *frame, const double bend[BEND_SIZE],
                                 const double on_board[2])
{
    return bend[0] * BEND_SHAPE(frame, 0, on_board[0]) +
           bend[1] * BEND_SHAPE(frame, 1, on_board[1]);
}
