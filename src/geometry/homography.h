/* Homographies from a flat board, and what follows from them. */
#pragma once

#include "lie/pose.h"

/* A board point and where it is seen: a ray of any length, or a pixel with z = 1. */
typedef struct plane_match {
    double board[2], ray[3];
} plane_match;

/* Board points centred and scaled to unit size, which conditions the linear systems. */
typedef struct board_frame {
    double centre[2], scale;
    bool is_collinear;
} board_frame;

board_frame board_frame_of(const plane_match *matches, int count);

static inline void board_frame_apply(const board_frame *frame, const double board[2], double out[3])
{
    set3(out, (board[0] - frame->centre[0]) * frame->scale,
         (board[1] - frame->centre[1]) * frame->scale, 1);
}

/* ray ~ H (X, Y, 1), with a positive factor: the normalised direct linear transform. It works in a
 * frame turned toward the board, so rays may lie past 90 degrees. False if the matches do not
 * determine H. */
bool homography_fit(const plane_match *matches, int count, double h[9]);

/* cam_from_target, given true rays. */
bool pose_from_plane(const plane_match *matches, int count, pose *out);
