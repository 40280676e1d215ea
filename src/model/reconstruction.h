/* Reconstructions that the library owns, and the check of those that it is given. */
#pragma once

#include "base/common.h"

#include <rayfit/adjust.h>

/* Of cameras, images, points or observations. */
#define RECONSTRUCTION_LIMIT 300000000U

/* Zeroed arrays for the counts in `counts`, or NULL. Large ones take memory only once written. */
rayfit_reconstruction *reconstruction_create(const rayfit_reconstruction *counts);
rayfit_reconstruction *reconstruction_copy(const rayfit_reconstruction *original);

rayfit_status reconstruction_validate(const rayfit_reconstruction *scene, rayfit_error *error);
