/* A checkpoint is one JSON document: the options as they were set, the input, the state and the
 * log. Numbers are written with 17 digits, so every bit returns. */
#pragma once

#include "formats/report.h"
#include "model/calibration.h"

#define CHECKPOINT_FORMAT "rayfit-checkpoint"
enum { CHECKPOINT_VERSION = 1 };

/* A corner is X Y Z u v. */
enum { CORNER_NUMBERS = sizeof(corner) / sizeof(double) };

static const char *const numbering_names[] = {"given", "changed", "unsettled", NULL};
static const char *const misfit_names[] = {"none", "lens", "rig", "skipped", NULL};
