/* What a lens model is called and which parameters it has. */
#pragma once

#include "base/common.h"
#include "camera/table.h"

#include <rayfit/camera.h>

typedef enum lens_model {
#define AS_ENUM(id, ...) LENS_##id,
    LENS_MODELS(AS_ENUM)
#undef AS_ENUM
        LENS_MODEL_COUNT
} lens_model;

typedef enum lens_projection { PERSPECTIVE, EQUIDISTANT, UNIFIED, SPHERICAL } lens_projection;

/* The parameters before the distortion coefficients. Each value is their number. */
typedef enum focal_form { F_ONLY = 1, WIDTH_HEIGHT = 2, F_CX_CY = 3, FX_FY_CX_CY = 4 } focal_form;

enum { FX, FY, CX, CY, FIRST_COEFFICIENT };
enum { LENS_COEFFICIENT_LIMIT = 12, LENS_SIZE_LIMIT = RAYFIT_PARAMETER_LIMIT };

typedef struct lens_description {
    const char *name;
    lens_projection projection;
    focal_form focal;
    int coefficients;
    const char *coefficient_names[LENS_COEFFICIENT_LIMIT];
} lens_description;

extern const lens_description lens_descriptions[LENS_MODEL_COUNT];

typedef struct lens_type {
    lens_model model;
    bool tilted; /* a Scheimpflug sensor: tilt_x and tilt_y follow the coefficients */
} lens_type;

#define CAN_CALIBRATE(model) ((model) < LENS_BAL)
#define CAN_TILT(model, projection) (CAN_CALIBRATE(model) && (projection) == PERSPECTIVE)

static inline const lens_description *lens_describe(lens_type lens)
{
    return &lens_descriptions[lens.model];
}

int lens_size(lens_type lens);
const char *lens_parameter_name(lens_type lens, int index);

/* Pixels for each unit of the distorted plane, and where its origin lies: fx, fy, cx, cy. */
void lens_matrix(lens_type lens, const double *params, double out[4]);

/* The index of cx, which cy follows, or -1. */
static inline int lens_centre_index(lens_type lens)
{
    return lens_describe(lens)->focal >= F_CX_CY ? (int)lens_describe(lens)->focal - 2 : -1;
}

/* Whether `name` is the parameter's own, or its group's: intrinsics, distortion or tilt. */
bool lens_parameter_is(lens_type lens, int index, const char *name);

/* LENS_MODEL_COUNT if no model has that name. */
lens_model lens_find_model(const char *name);

/* Of a camera that is known to be valid. */
static inline lens_type camera_lens(const rayfit_camera *camera)
{
    return (lens_type){lens_find_model(camera->model), camera->tilted != 0};
}

/* The lens of a camera from the public interface, which is refused if it is unknown. */
rayfit_status lens_of_camera(const rayfit_camera *camera, lens_type *lens, rayfit_error *error);

/* Sets the focal length, any principal point, and the coefficients that have the same names. */
void lens_copy_by_name(lens_type from, const double *params, lens_type to, double *out);

/* Coefficients with which a perspective model resembles an equidistant lens, where it has any such.
 * `order` is that of the rational model's approximant, up to 2. */
void lens_mimic_fisheye(lens_model model, int order, double *coefficients);
