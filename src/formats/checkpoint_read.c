#include "base/text.h"
#include "formats/checkpoint.h"
#include "formats/table.h"

#define DAMAGED(error, part, index) \
    FAIL(error, RAYFIT_ERR_INPUT, "the checkpoint is damaged at %s[%zu]", part, (size_t)(index))

static bool is_whole(double value, double limit)
{
    return value >= 0 && value < limit && value == floor(value);
}

static bool numbers_at(const json_t *array, size_t first, size_t count, double *values)
{
    for (size_t i = 0; i < count; i++) {
        if (!json_is_number(json_array_get(array, first + i))) return false;
        values[i] = json_number_value(json_array_get(array, first + i));
    }
    return true;
}

/* Its index among `words`; the first if it is absent, and -1 if it is none of them. */
static int word_at(const json_t *object, const char *key, const char *const *words)
{
    const json_t *word = json_object_get(object, key);
    return !word ? 0 : json_is_string(word) ? find_word(json_string_value(word), words) : -1;
}

static rayfit_status read_sighting(json_t *json, size_t index, rayfit_capture *capture,
                                   rayfit_error *error)
{
    const char *camera = NULL, *view = NULL;
    json_t *points = NULL, *corners = NULL, *stripe = NULL, *weights = NULL, *stripe_weights = NULL;
    double width = 0, height = 0;
    if (json_unpack(json, "{ss ss s[FF] so so so s?o s?o}", "camera", &camera, "view", &view,
                    "size", &width, &height, "points", &points, "corners", &corners, "stripe",
                    &stripe, "weights", &weights, "stripe_weights", &stripe_weights) != 0 ||
        !is_whole(width, 2e6) || !is_whole(height, 2e6) ||
        word_at(json, "origin", origin_names) < 0)
        return DAMAGED(error, "input.sightings", index);
    sighting *seen = NULL;
    TRY(capture_sighting(capture, camera, view, &seen, error));
    seen->origin = (board_origin)word_at(json, "origin", origin_names);
    capture->sizes[seen->camera] = (image_size){(int)width, (int)height};
    for (size_t i = 0; i < json_array_size(points); i++) {
        double n[CORNER_NUMBERS], point = 0, weight = 1;
        if (!numbers_at(corners, i * CORNER_NUMBERS, CORNER_NUMBERS, n) ||
            !numbers_at(points, i, 1, &point) || !is_whole(point, UINT32_MAX) ||
            (weights && !numbers_at(weights, i, 1, &weight)))
            return DAMAGED(error, "input.sightings", index);
        TRY(capture_add_corner(capture, seen, (uint32_t)point,
                               &(corner){{n[0], n[1], n[2]}, {n[3], n[4]}}, weight, error));
    }
    for (size_t i = 0; 2 * i < json_array_size(stripe); i++) {
        double pixel[2], weight = 1;
        if (!numbers_at(stripe, 2 * i, 2, pixel) ||
            (stripe_weights && !numbers_at(stripe_weights, i, 1, &weight)))
            return DAMAGED(error, "input.sightings", index);
        TRY(capture_add_stripe_point(capture, seen, pixel, weight, error));
    }
    return RAYFIT_OK;
}

static rayfit_status read_input(const json_t *json, rayfit_capture *capture, rayfit_error *error)
{
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(json, "sightings"), i, item)
        TRY(read_sighting(item, i, capture, error));
    json_array_foreach (json_object_get(json, "robot_poses"), i, item) {
        robot_pose row = {json_string_value(json_object_get(item, "view"))};
        if (!json_to_pose(json_object_get(item, "base_from_gripper"), &row.base_from_gripper) ||
            (json_object_get(item, "written") &&
             !json_to_numbers(json_object_get(item, "written"), COUNT_OF(row.written),
                              row.written)))
            return DAMAGED(error, "input.robot_poses", i);
        TRY(capture_add_robot_pose(capture, row, error));
    }
    json_array_foreach (json_object_get(json, "notes"), i, item) {
        rayfit_finding note;
        if (json_unpack(item, "[ss]", &note.code, &note.message) != 0)
            return DAMAGED(error, "input.notes", i);
        TRY(capture_add_note(capture, note, error));
    }
    return capture->sighting_count ? RAYFIT_OK : DAMAGED(error, "input.sightings", 0);
}

static bool read_trial(json_t *json, rig_camera *camera, rayfit_model_trial *out)
{
    json_t *params = NULL, *held = NULL;
    lens_type lens;
    const int outcome = word_at(json, "outcome", outcome_names);
    if (json_unpack(json, "{ss so sb sF sF so}", "model", &out->camera.model, "held", &held,
                    "one_to_one", &out->is_one_to_one, "rms_px", &out->rms_px, "held_out_px",
                    &out->held_out_px, "params", &params) != 0 ||
        outcome < 0 || lens_of_camera(&out->camera, &lens, NULL) != RAYFIT_OK ||
        !CAN_CALIBRATE(lens.model))
        return false;
    out->camera =
        (rayfit_camera){lens_describe(lens)->name, camera->size.width, camera->size.height};
    for (size_t k = 0; k < json_array_size(held); k++)
        for (int i = FIRST_COEFFICIENT;
             json_is_string(json_array_get(held, k)) && i < lens_size(lens); i++)
            out->held |= (unsigned)same_word(json_string_value(json_array_get(held, k)),
                                             lens_parameter_name(lens, i))
                         << i;
    out->outcome = (rayfit_trial_outcome)outcome;
    if (outcome == RAYFIT_TRIAL_CHOSEN) camera->omitted = out->held;
    return json_to_numbers(params, (size_t)lens_size(lens), out->camera.params) &&
           (outcome != RAYFIT_TRIAL_CHOSEN || lens.model == camera->lens.model);
}

static bool read_camera(json_t *json, rayfit_calibration *calibration, uint32_t number)
{
    rayfit_camera camera = {0};
    double width = 0, height = 0;
    lens_type lens;
    if (json_unpack(json, "{ss sb s[FF]}", "model", &camera.model, "tilted", &camera.tilted, "size",
                    &width, &height) != 0 ||
        !is_whole(width, 2e6) || !is_whole(height, 2e6) ||
        lens_of_camera(&camera, &lens, NULL) != RAYFIT_OK || !CAN_CALIBRATE(lens.model))
        return false;
    rig_set_lens(&calibration->rig, number, lens);
    rig_camera *own = &calibration->rig.cameras[number];
    if (width > 0) own->size = (image_size){(int)width, (int)height};
    const json_t *trials = json_object_get(json, "models");
    own->trials = NEW(&calibration->memory, rayfit_model_trial, json_array_size(trials));
    for (; own->trials && own->trial_count < json_array_size(trials); own->trial_count++)
        if (!read_trial(json_array_get(trials, own->trial_count), own,
                        &own->trials[own->trial_count]))
            return false;
    return true;
}

static bool read_block(json_t *json, rayfit_calibration *calibration, uint32_t number)
{
    parameters *block = &calibration->rig.blocks[number + (number >= BEND_BLOCK)];
    for (int i = 0; i < block->size; i++)
        block->is_given[i] = json_is_true(json_array_get(json_object_get(json, "given"), i));
    return json_to_numbers(json_object_get(json, "values"), (size_t)block->size, block->values);
}

/* `kept` has all the rows so far. */
static bool read_subset(const json_t *json, arena *arena, subset *kept)
{
    if (!json) return true;
    const uint32_t all = kept->count;
    *kept =
        (subset){(uint32_t)json_array_size(json), NEW(arena, uint32_t, json_array_size(json) + 1)};
    for (uint32_t i = 0; kept->rows && i < kept->count; i++) {
        double row = 0;
        if (!numbers_at(json, i, 1, &row) || !is_whole(row, all) || (i && row <= kept->rows[i - 1]))
            return false;
        kept->rows[i] = (uint32_t)row;
    }
    return true;
}

static bool read_board(json_t *json, rayfit_calibration *calibration, uint32_t number)
{
    board *board = &calibration->rig.boards[number];
    board->is_placed = json_is_true(json_object_get(json, "placed"));
    if (word_at(json, "numbering", numbering_names) < 0 ||
        word_at(json, "misfit", misfit_names) < 0)
        return false;
    board->numbering = (numbering)word_at(json, "numbering", numbering_names);
    board->misfit = (board_misfit)word_at(json, "misfit", misfit_names);
    return read_subset(json_object_get(json, "kept"), &calibration->memory, &board->kept) &&
           read_subset(json_object_get(json, "kept_stripe"), &calibration->memory,
                       &board->kept_stripe) &&
           json_to_pose(json_object_get(json, "cam_from_target"),
                        &calibration->rig.cam_from_target[number]);
}

static bool read_view(json_t *json, rayfit_calibration *calibration, uint32_t number)
{
    rig *rig = &calibration->rig;
    rig->views[number].is_placed = json_is_true(json_object_get(json, "placed"));
    rig->views[number].misfits_robot = json_is_true(json_object_get(json, "misfits_robot"));
    rig->views[number].is_given = json_is_true(json_object_get(json, "given"));
    return json_to_pose(json_object_get(json, "rig_from_target"), &rig->rig_from_target[number]) &&
           json_to_pose(json_object_get(json, "correction"), &rig->corrections[number]);
}

static bool read_log_entry(json_t *json, rayfit_calibration *calibration, uint32_t number)
{
    (void)number;
    arena *arena = &calibration->memory;
    const char *stage_name = NULL, *camera = NULL;
    json_t *costs = NULL;
    double residuals = 0, unknowns = 0;
    solve_report report = {0};
    if (json_unpack(json, "{ss s?s ss sb ss sF sF so}", "stage", &stage_name, "camera", &camera,
                    "termination", &report.termination, "converged", &report.converged,
                    "linear_solver", &report.linear_solver, "residuals", &residuals, "unknowns",
                    &unknowns, "costs", &costs) != 0)
        return false;
    const int stage = find_word(stage_name, stage_names), count = (int)json_array_size(costs);
    rayfit_trace_point *trace = NEW(arena, rayfit_trace_point, count);
    if (!trace || stage < 0 || count == 0 || !is_whole(residuals, 1e15) ||
        !is_whole(unknowns, 1e15))
        return false;
    for (int i = 0; i < count; i++)
        if (!numbers_at(costs, (size_t)i, 1, &trace[i].cost)) return false;
    report = (solve_report){trace[0].cost,
                            trace[count - 1].cost,
                            count - 1,
                            arena_string(arena, report.termination),
                            report.converged,
                            arena_string(arena, report.linear_solver),
                            (size_t)residuals,
                            (size_t)unknowns,
                            trace};
    calibration_log(calibration, (enum stage)stage, camera ? arena_string(arena, camera) : NULL,
                    &report);
    return true;
}

static rayfit_status read_list(const json_t *owner, const char *key, size_t count,
                               bool (*read)(json_t *, rayfit_calibration *, uint32_t),
                               rayfit_calibration *calibration, rayfit_error *error)
{
    const json_t *list = json_object_get(owner, key);
    if (json_array_size(list) != count)
        return DAMAGED(error, key, MIN(count, json_array_size(list)));
    for (uint32_t i = 0; i < count; i++)
        if (!read(json_array_get(list, i), calibration, i)) return DAMAGED(error, key, i);
    return calibration->memory.failed ? FAIL_MEMORY(error) : RAYFIT_OK;
}

/* New options may change how the remaining stages are solved, but not what the state means. */
static rayfit_status check_agreement(const rayfit_calibration *calibration, double reference,
                                     bool eye_in_hand, rayfit_error *error)
{
    const rig *rig = &calibration->rig;
    const bool uses_robot = calibration->next > STAGE_HANDEYE && rig->capture->robot_pose_count;
    bool agrees =
        reference == rig->reference && (!uses_robot || eye_in_hand == (rig->mount == EYE_IN_HAND));
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        const lens_type held = rig->cameras[c].lens,
                        wanted = options_lens(calibration->options, rig->cameras[c].name, c, held);
        agrees &= held.model == wanted.model && held.tilted == wanted.tilted;
    }
    if (!agrees)
        return FAIL(error, RAYFIT_ERR_ARGUMENT,
                    "its stages were solved with another model, mount or reference camera; start "
                    "afresh to change those");
    for (uint32_t b = 0; uses_robot && b < rig->board_count; b++) {
        const rig_view *view = &rig->views[rig->boards[b].view];
        if ((view->is_placed || rig->boards[b].is_placed) && !view->base_from_gripper)
            return DAMAGED(error, "boards", b);
    }
    for (uint32_t v = 0; uses_robot && v < rig->view_count; v++)
        if (rig->views[v].is_placed && !rig->views[v].base_from_gripper)
            return DAMAGED(error, "views", v);
    return RAYFIT_OK;
}

/* The bend is kept with the extent that gives it its meaning, and not among the blocks. */
static bool read_shape(const json_t *json, rig *rig)
{
    const json_t *bend = json_object_get(json, "bend");
    rig->is_bent = bend != NULL;
    return !json || (json_to_numbers(json_object_get(json, "extent"), 4, (double *)&rig->extent) &&
                     MIN(rig->extent.half[0], rig->extent.half[1]) > 0 &&
                     (!bend || json_to_numbers(bend, BEND_SIZE, rig->blocks[BEND_BLOCK].values)));
}

static rayfit_status read_state(json_t *json, rayfit_calibration *calibration, rayfit_error *error)
{
    rig *rig = &calibration->rig;
    const char *next = NULL;
    int frozen = 0, eye_in_hand = 0;
    double reference = 0;
    if (json_unpack(json, "{ss sb sF sb s[FFF]}", "next", &next, "frozen", &frozen, "reference",
                    &reference, "eye_in_hand", &eye_in_hand, "robot_noise", &rig->noise.radians,
                    &rig->noise.metres, &rig->noise.pixels) != 0 ||
        (strcmp(next, "none") != 0 && find_word(next, stage_names) < 0) ||
        !is_whole(reference, rig->camera_count) || !read_shape(json_object_get(json, "board"), rig))
        return DAMAGED(error, "state", 0);
    calibration->next =
        strcmp(next, "none") == 0 ? STAGE_COUNT : (stage)find_word(next, stage_names);
    calibration->is_frozen = frozen;

    TRY(read_list(json, "cameras", rig->camera_count, read_camera, calibration, error));
    TRY(read_list(json, "blocks", rig->block_count - 1, read_block, calibration, error));
    TRY(read_list(json, "boards", rig->board_count, read_board, calibration, error));
    TRY(read_list(json, "views", rig->view_count, read_view, calibration, error));
    return check_agreement(calibration, reference, eye_in_hand, error);
}

static rayfit_status read_checkpoint(const json_t *json, const rayfit_options *options,
                                     rayfit_calibration *calibration, rayfit_error *error)
{
    TRY(json_check_format(json, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, error));
    size_t i = 0;
    json_t *setting = NULL;
    json_array_foreach (json_object_get(json, "config"), i, setting)
        if (rayfit_options_set(calibration->options, json_string_value(json_array_get(setting, 0)),
                               json_string_value(json_array_get(setting, 1)), error) != RAYFIT_OK)
            return DAMAGED(error, "config", i);
    TRY(options_merge(calibration->options, options, error));
    calibration->owned_capture = rayfit_capture_create();
    if (!calibration->owned_capture) return FAIL_MEMORY(error);
    TRY(read_input(json_object_get(json, "input"), calibration->owned_capture, error));
    const rayfit_status paired = rig_create(&calibration->rig, calibration->owned_capture,
                                            calibration->options, &calibration->memory, error);
    if (paired != RAYFIT_OK) return paired == RAYFIT_ERR_DATA ? RAYFIT_ERR_INPUT : paired;
    TRY(read_list(json, "log", json_array_size(json_object_get(json, "log")), read_log_entry,
                  calibration, error));
    TRY(read_state(json_object_get(json, "state"), calibration, error));
    /* The log ends with the stage before the next, and that stage is one that the input has. */
    const stage next = calibration->next;
    const rayfit_capture *capture = calibration->owned_capture;
    const bool is_possible = next > STAGE_LASER
                                 ? capture->stripe_count > 0
                                 : next != STAGE_LASER || capture->robot_pose_count > 0;
    const char *last =
        calibration->log_count ? calibration->log[calibration->log_count - 1].stage : NULL;
    return is_possible && last == (next ? stage_names[next - 1] : NULL)
               ? RAYFIT_OK
               : DAMAGED(error, "log", calibration->log_count);
}

rayfit_status rayfit_calibration_load(const char *path, const rayfit_options *options,
                                      rayfit_calibration **out, rayfit_error *error)
{
    if (out) *out = NULL;
    if (!path || !out) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    TRY(calibration_create(NULL, out, error));
    json_t *json = NULL;
    rayfit_status status = json_read(path, TEXT_LIMIT, &json, error);
    if (status == RAYFIT_OK) status = read_checkpoint(json, options, *out, error);
    json_decref(json);
    if (status == RAYFIT_OK) return status;
    error_prefix(error, "%s", path);
    rayfit_calibration_destroy(*out);
    *out = NULL;
    return status;
}
