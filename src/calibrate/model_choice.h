/* Choosing a camera's lens model, and whether the board is bent, by the error on held-out views. */
#pragma once

#include "calibrate/camera_start.h"

typedef struct open_choices {
    bool model, bend;
} open_choices;

/* From a fitted camera. The winner is left in the rig, solved only roughly. */
rayfit_status choose_model(const camera_start *start, open_choices open, bool *changed);
