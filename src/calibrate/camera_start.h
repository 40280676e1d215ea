/* Starting values for one camera: distortion, homographies, Zhang's closed form, then poses. */
#pragma once

#include "calibrate/stage.h"

/* A lens in closed form, with pixels centred on the image and divided by `unit`. */
typedef struct lens_guess {
    double centre[2], unit;
    double lambda;   /* see radial_distortion.h */
    double k[4];     /* fx fy cx cy */
    double zhang[4]; /* the same from Zhang's full solution, however unlikely; or zeros */
    double widest;   /* the largest radius seen */
} lens_guess;

typedef struct camera_start {
    job *job;
    uint32_t camera;
    corner_sample *samples; /* for the camera's boards */
    lens_guess guess;
} camera_start;

/* With `screens`, wild corners stay out of the samples, and boards in no order are set aside. */
rayfit_status camera_start_begin(job *job, uint32_t number, bool screens, camera_start *out);

/* The angle from the axis of the outermost corner. */
double guess_field_angle(const lens_guess *guess);

/* Sets the lens parameters that the user did not give. `tilt` is for a tilted sensor. */
void start_lens(const camera_start *start, const lens_guess *guess, const double tilt[2]);

/* Finds each board's pose: under `guess`, or if that is NULL under the camera's lens as it stands.
 * */
void place_boards(const camera_start *start, const lens_guess *guess);

/* Places the boards that did not fit an earlier lens under the present one. */
void readmit_boards(const camera_start *start);
