#include "camera/lens.h"

#include "base/text.h"

const lens_description lens_descriptions[LENS_MODEL_COUNT] = {
#define AS_DESCRIPTION(id, name, projection, distort, focal, coefficients, ...) \
    {name, projection, focal, coefficients, {__VA_ARGS__}},
    LENS_MODELS(AS_DESCRIPTION)};

int lens_size(lens_type lens)
{
    const lens_description *model = &lens_descriptions[lens.model];
    return (int)model->focal + model->coefficients + 2 * lens.tilted;
}

const char *lens_parameter_name(lens_type lens, int index)
{
    static const char *const focal_names[][4] = {
        {"f"}, {"width", "height"}, {"f", "cx", "cy"}, {"fx", "fy", "cx", "cy"}};
    const lens_description *model = &lens_descriptions[lens.model];
    if (index < (int)model->focal) return focal_names[model->focal - 1][index];
    const int coefficient = index - (int)model->focal;
    if (coefficient < model->coefficients) return model->coefficient_names[coefficient];
    return coefficient == model->coefficients ? "tilt_x" : "tilt_y";
}

void lens_matrix(lens_type lens, const double *params, double out[4])
{
    const focal_form focal = lens_describe(lens)->focal;
    for (int k = 0; k < 2; k++) {
        out[k] = focal == WIDTH_HEIGHT ? params[k] / ((2 - k) * M_PI)
                                       : params[focal == FX_FY_CX_CY ? k : 0];
        out[2 + k] = focal == WIDTH_HEIGHT ? (params[k] - 1) / 2
                     : focal == F_ONLY     ? 0
                                           : params[lens_centre_index(lens) + k];
    }
}

bool lens_parameter_is(lens_type lens, int index, const char *name)
{
    const int coefficient = index - (int)lens_describe(lens)->focal;
    return same_word(name, lens_parameter_name(lens, index)) || same_word(name, "intrinsics") ||
           (coefficient >= 0 &&
            same_word(name,
                      coefficient < lens_describe(lens)->coefficients ? "distortion" : "tilt"));
}

lens_model lens_find_model(const char *name)
{
    int model = 0;
    /* The names that the library gave out are found by their address. */
    while (model < LENS_MODEL_COUNT && name != lens_descriptions[model].name)
        model++;
    if (model < LENS_MODEL_COUNT) return (lens_model)model;
    model = 0;
    while (model < LENS_MODEL_COUNT && !same_word(name, lens_descriptions[model].name))
        model++;
    return (lens_model)model;
}

rayfit_status lens_of_camera(const rayfit_camera *camera, lens_type *lens, rayfit_error *error)
{
    if (!camera || !camera->model) return FAIL(error, RAYFIT_ERR_ARGUMENT, "no lens model given");
    *lens = (lens_type){lens_find_model(camera->model), camera->tilted != 0};
    if (lens->model == LENS_MODEL_COUNT)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "unknown lens model \"%s\"", camera->model);
    if (lens->tilted && !CAN_TILT(lens->model, lens_describe(*lens)->projection))
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "the model %s cannot have a tilted sensor",
                    camera->model);
    return RAYFIT_OK;
}

void lens_copy_by_name(lens_type from, const double *params, lens_type to, double *out)
{
    const int first = (int)lens_describe(to)->focal;
    double matrix[4];
    lens_matrix(from, params, matrix);
    out[0] = first == FX_FY_CX_CY ? matrix[FX] : (matrix[FX] + matrix[FY]) / 2;
    if (first == FX_FY_CX_CY) out[FY] = matrix[FY];
    if (lens_centre_index(to) >= 0)
        memcpy(out + lens_centre_index(to), matrix + CX, 2 * sizeof *out);
    for (int i = first; i < lens_size(to); i++)
        for (int k = 0; k < lens_size(from); k++)
            if (same_word(lens_parameter_name(to, i), lens_parameter_name(from, k)))
                out[i] = params[k];
}

void lens_mimic_fisheye(lens_model model, int order, double *coefficients)
{
    /* The gain atan(r) / r, as Pade approximants in k1 k2 k3, k4 k5 k6. */
    static const double gains[][2][3] = {
        {{0}}, {{4.0 / 15}, {3.0 / 5}}, {{7.0 / 9, 64.0 / 945}, {10.0 / 9, 5.0 / 21}}};
    if (model == LENS_DIVISION) coefficients[0] = -1.0 / 3;
    if (model != LENS_RATIONAL) return;
    memcpy(coefficients, gains[order][0], 2 * sizeof(double));
    memcpy(coefficients + 5, gains[order][1], sizeof gains[order][1]);
}
