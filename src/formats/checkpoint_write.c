#include "base/text.h"
#include "formats/checkpoint.h"

static json_t *indices_json(const uint32_t *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = json_with_item(array, json_integer(values[i]));
    return array;
}

static json_t *sighting_json(const rayfit_capture *capture, const sighting *seen)
{
    const image_size size = capture->sizes[seen->camera];
    json_t *out = json_pack(
        "{ss ss s[ii] so so so}", "camera", camera_name(capture, seen->camera), "view",
        view_name(capture, seen->view), "size", size.width, size.height, "points",
        indices_json(seen->points, seen->count), "corners",
        json_from_numbers((const double *)seen->corners, (size_t)CORNER_NUMBERS * seen->count),
        "stripe", json_from_numbers((const double *)seen->stripe, (size_t)2 * seen->stripe_count));
    if (seen->origin) out = json_with(out, "origin", json_string(origin_names[seen->origin]));
    if (seen->weights)
        out = json_with(out, "weights", json_from_numbers(seen->weights, seen->count));
    if (seen->stripe_weights)
        out = json_with(out, "stripe_weights",
                        json_from_numbers(seen->stripe_weights, seen->stripe_count));
    return out;
}

static json_t *input_json(const rig *rig)
{
    const rayfit_capture *capture = rig->capture;
    json_t *sightings = json_array(), *poses = json_array(), *notes = json_array();
    for (size_t i = 0; i < capture->note_count; i++)
        notes = json_with_item(
            notes, json_pack("[ss]", capture->notes[i].code, capture->notes[i].message));
    for (uint32_t s = 0; s < capture->sighting_count; s++)
        sightings = json_with_item(sightings, sighting_json(capture, &rig->sightings[s]));
    for (const robot_pose *row = capture->robot_poses;
         row && row < capture->robot_poses + capture->robot_pose_count; row++)
        poses = json_with_item(poses,
                               json_pack("{ss* so so}", "view", row->view, "base_from_gripper",
                                         json_from_pose(&row->base_from_gripper), "written",
                                         json_from_numbers(row->written, COUNT_OF(row->written))));
    return json_pack("{so so so}", "sightings", sightings, "robot_poses", poses, "notes", notes);
}

static json_t *block_json(const parameters *block)
{
    json_t *given = json_array();
    for (int i = 0; i < block->size; i++)
        given = json_with_item(given, json_boolean(block->is_given[i]));
    return json_pack("{so so}", "values", json_from_numbers(block->values, (size_t)block->size),
                     "given", given);
}

static json_t *with_subset(json_t *entry, const char *key, subset kept)
{
    return kept.rows ? json_with(entry, key, indices_json(kept.rows, kept.count)) : entry;
}

static json_t *board_json(const board *board, const pose *cam_from_target)
{
    json_t *entry = json_pack("{sb so ss* ss*}", "placed", board->is_placed, "cam_from_target",
                              json_from_pose(cam_from_target), "numbering",
                              board->numbering ? numbering_names[board->numbering] : NULL, "misfit",
                              board->misfit ? misfit_names[board->misfit] : NULL);
    return with_subset(with_subset(entry, "kept", board->kept), "kept_stripe", board->kept_stripe);
}

static json_t *state_json(const rayfit_calibration *calibration)
{
    const rig *rig = &calibration->rig;
    json_t *cameras = json_array(), *blocks = json_array(), *boards = json_array(),
           *views = json_array();
    for (const rig_camera *camera = rig->cameras; camera < rig->cameras + rig->camera_count;
         camera++)
        cameras = json_with_item(
            cameras,
            json_pack("{ss sb s[ii] so}", "model", lens_describe(camera->lens)->name, "tilted",
                      camera->lens.tilted, "size", camera->size.width, camera->size.height,
                      "models", trials_json(camera->trials, camera->trial_count)));
    for (uint32_t b = 0; b < rig->block_count; b++)
        if (b != BEND_BLOCK) blocks = json_with_item(blocks, block_json(&rig->blocks[b]));
    for (uint32_t b = 0; b < rig->board_count; b++)
        boards = json_with_item(boards, board_json(&rig->boards[b], &rig->cam_from_target[b]));
    for (uint32_t v = 0; v < rig->view_count; v++)
        views = json_with_item(
            views, json_pack("{sb sb sb so so}", "placed", rig->views[v].is_placed, "misfits_robot",
                             rig->views[v].misfits_robot, "given", rig->views[v].is_given,
                             "rig_from_target", json_from_pose(&rig->rig_from_target[v]),
                             "correction", json_from_pose(&rig->corrections[v])));
    json_t *board = json_pack("{so}", "extent", json_from_numbers((const double *)&rig->extent, 4));
    if (rig->is_bent)
        board =
            json_with(board, "bend", json_from_numbers(rig->blocks[BEND_BLOCK].values, BEND_SIZE));
    return json_pack("{ss sb si sb so s[fff] so so so so}", "next",
                     calibration->next == STAGE_COUNT ? "none" : stage_names[calibration->next],
                     "frozen", calibration->is_frozen, "reference", (int)rig->reference,
                     "eye_in_hand", rig->mount == EYE_IN_HAND, "board", board, "robot_noise",
                     rig->noise.radians, rig->noise.metres, rig->noise.pixels, "cameras", cameras,
                     "blocks", blocks, "boards", boards, "views", views);
}

rayfit_status rayfit_calibration_save(const rayfit_calibration *calibration, const char *path,
                                      rayfit_error *error)
{
    if (!calibration || calibration->failure)
        return FAIL(error, RAYFIT_ERR_ARGUMENT,
                    "only a calibration that has not failed can be saved");
    json_t *config = json_array(), *log = json_array();
    for (size_t i = 0; i < calibration->options->history_count; i++) {
        const setting *setting = &calibration->options->history[i];
        /* The thread count belongs to the machine, and changes no result. */
        if (!same_word(setting->name, "threads"))
            config = json_with_item(config, json_pack("[ss]", setting->name, setting->value));
    }
    for (size_t i = 0; i < calibration->log_count; i++)
        log = json_with_item(log, stage_json(&calibration->log[i]));
    return json_write(json_pack("{ss si ss so so so so}", "format", CHECKPOINT_FORMAT, "version",
                                CHECKPOINT_VERSION, "workflow", rig_workflow(&calibration->rig),
                                "config", config, "log", log, "state", state_json(calibration),
                                "input", input_json(&calibration->rig)),
                      path, error);
}
