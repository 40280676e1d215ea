/* Whether a board's corners are in an order that any camera could have seen. It takes no lens: even
 * through a fisheye, a flat board is near a homography. */
#pragma once

#include "calibrate/stage.h"

/* Takes the wild corners out of the sample. False if the rest are in no order either. */
bool trim_sample(const board *board, corner_sample *sample);

/* Fails the calibration if the camera's boards are in order once rows and columns are swapped. */
rayfit_status check_grid_order(job *job, uint32_t camera, const corner_sample *samples);
