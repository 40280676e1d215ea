#include "model/capture.h"

#include "base/text.h"
#include "lie/pose.h"

#include <stdlib.h>

const char *const origin_names[] = {"known", "colours", "turns", "free", NULL};

rayfit_capture *rayfit_capture_create(void)
{
    return calloc(1, sizeof(rayfit_capture));
}

void rayfit_capture_destroy(rayfit_capture *capture)
{
    if (capture) arena_release(&capture->memory);
    free(capture);
}

rayfit_status check_name(const char *name, const char *what, rayfit_error *error)
{
    const size_t length = strlen(name);
    bool printable = length > 0 && length <= NAME_LIMIT && is_utf8(name);
    for (size_t i = 0; i < length; i++)
        printable &= (unsigned char)name[i] >= ' ';
    if (printable) return RAYFIT_OK;
    return FAIL(error, RAYFIT_ERR_INPUT,
                "the %s name \"%s\" must be 1 to %d bytes of printable UTF-8", what,
                excerpt(name, length).text, NAME_LIMIT);
}

rayfit_status capture_sighting(rayfit_capture *capture, const char *camera, const char *view,
                               sighting **out, rayfit_error *error)
{
    if (intern_find_name(&capture->views, view) == NOT_FOUND) TRY(check_name(view, "view", error));
    arena *arena = &capture->memory;
    if (intern_find_name(&capture->cameras, camera) == NOT_FOUND) {
        TRY(check_name(camera, "camera", error));
        if (capture->cameras.count == CAMERA_LIMIT)
            return FAIL(error, RAYFIT_ERR_INPUT, "more than %d cameras", CAMERA_LIMIT);
        GROW(arena, capture->sizes, capture->cameras.count);
    }
    const uint32_t key[2] = {intern_name(&capture->cameras, arena, camera),
                             intern_name(&capture->views, arena, view)};
    const uint32_t number = intern(&capture->sighting_keys, arena, key, sizeof key);
    if (number == capture->sighting_count) GROW(arena, capture->sightings, number);
    if (arena->failed) return FAIL_MEMORY(error);
    if (number == capture->sighting_count)
        capture->sightings[capture->sighting_count++] = (sighting){key[0], key[1]};
    *out = &capture->sightings[number];
    return RAYFIT_OK;
}

bool sighting_has_point(const sighting *sighting, uint32_t point)
{
    int found = 0;
    /* Tables mostly list points in ascending order, which needs no search. */
    for (uint32_t i = 0, count = point > sighting->highest_point ? 0 : sighting->count; i < count;
         i++)
        found |= sighting->points[i] == point;
    return found;
}

/* Weights are stored only from the first that is not 1. */
static rayfit_status add_weight(arena *arena, double **weights, uint32_t count, double weight,
                                rayfit_error *error)
{
    if (!(weight >= 0 && isfinite(weight)))
        return FAIL(error, RAYFIT_ERR_INPUT, "the weight %g is negative or not finite", weight);
    for (uint32_t i = *weights ? count : weight == 1 ? count + 1 : 0; i <= count; i++) {
        GROW(arena, *weights, i);
        if (arena->failed) return FAIL_MEMORY(error);
        (*weights)[i] = i == count ? weight : 1;
    }
    return RAYFIT_OK;
}

rayfit_status capture_add_stripe_point(rayfit_capture *capture, sighting *sighting,
                                       const double pixel[2], double weight, rayfit_error *error)
{
    if (capture->stripe_count == CORNER_LIMIT)
        return FAIL(error, RAYFIT_ERR_INPUT, "more than %d stripe points", CORNER_LIMIT);
    TRY(add_weight(&capture->memory, &sighting->stripe_weights, sighting->stripe_count, weight,
                   error));
    GROW(&capture->memory, sighting->stripe, sighting->stripe_count);
    if (capture->memory.failed) return FAIL_MEMORY(error);
    memcpy(sighting->stripe[sighting->stripe_count++], pixel, sizeof *sighting->stripe);
    capture->stripe_count++;
    return RAYFIT_OK;
}

rayfit_status capture_add_robot_pose(rayfit_capture *capture, robot_pose row, rayfit_error *error)
{
    if (row.view) TRY(check_name(row.view, "view", error));
    if (!pose_is_valid(&row.base_from_gripper))
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "the pose is not finite, or its quaternion not of unit length");
    if (capture->robot_pose_count && !row.view != !capture->robot_poses[0].view)
        return FAIL(error, RAYFIT_ERR_INPUT, "some poses name their view and some do not");
    if (row.view) row.view = arena_string(&capture->memory, row.view);
    GROW(&capture->memory, capture->robot_poses, capture->robot_pose_count);
    if (capture->memory.failed) return FAIL_MEMORY(error);
    capture->robot_poses[capture->robot_pose_count++] = row;
    return RAYFIT_OK;
}

rayfit_status capture_add_corner(rayfit_capture *capture, sighting *sighting, uint32_t point,
                                 const corner *corner, double weight, rayfit_error *error)
{
    if (capture->corner_count == CORNER_LIMIT)
        return FAIL(error, RAYFIT_ERR_INPUT, "more than %d corners", CORNER_LIMIT);
    if (sighting->count == BOARD_LIMIT)
        return FAIL(error, RAYFIT_ERR_INPUT, "more than %d corners on one board", BOARD_LIMIT);
    TRY(add_weight(&capture->memory, &sighting->weights, sighting->count, weight, error));
    GROW(&capture->memory, sighting->corners, sighting->count);
    GROW(&capture->memory, sighting->points, sighting->count);
    if (capture->memory.failed) return FAIL_MEMORY(error);
    sighting->corners[sighting->count] = *corner;
    sighting->points[sighting->count++] = point;
    sighting->highest_point = MAX(sighting->highest_point, point);
    capture->corner_count++;
    return RAYFIT_OK;
}

rayfit_status capture_add_note(rayfit_capture *capture, rayfit_finding note, rayfit_error *error)
{
    note = (rayfit_finding){arena_string(&capture->memory, note.code),
                            arena_string(&capture->memory, note.message)};
    GROW(&capture->memory, capture->notes, capture->note_count);
    if (capture->memory.failed) return FAIL_MEMORY(error);
    capture->notes[capture->note_count++] = note;
    return RAYFIT_OK;
}

rayfit_status rayfit_capture_add_corners(rayfit_capture *capture, const char *camera,
                                         const char *view, size_t count, const double *board,
                                         const double *pixels, const double *weights,
                                         rayfit_error *error)
{
    if (!capture || !camera || !view || !board || !pixels)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    for (size_t i = 0; i < count; i++)
        if (!all_finite(board + 3 * i, 3) || !all_finite(pixels + 2 * i, 2))
            return FAIL(error, RAYFIT_ERR_INPUT, "camera %s, view %s: corner %zu is not finite",
                        camera, view, i);
    if (count == 0) return RAYFIT_OK;
    sighting *sighting = NULL;
    TRY(capture_sighting(capture, camera, view, &sighting, error));
    for (size_t i = 0; i < count; i++, board += 3, pixels += 2)
        TRY(capture_add_corner(capture, sighting, sighting->count,
                               &(corner){{board[0], board[1], board[2]}, {pixels[0], pixels[1]}},
                               weights ? weights[i] : 1, error));
    return RAYFIT_OK;
}

rayfit_status rayfit_capture_add_stripe(rayfit_capture *capture, const char *camera,
                                        const char *view, size_t count, const double *pixels,
                                        const double *weights, rayfit_error *error)
{
    if (!capture || !camera || !view || !pixels)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    if (!all_finite(pixels, 2 * count))
        return FAIL(error, RAYFIT_ERR_INPUT, "camera %s, view %s: a stripe point is not finite",
                    camera, view);
    sighting *sighting = NULL;
    if (count) TRY(capture_sighting(capture, camera, view, &sighting, error));
    for (size_t i = 0; i < count; i++)
        TRY(capture_add_stripe_point(capture, sighting, pixels + 2 * i, weights ? weights[i] : 1,
                                     error));
    return RAYFIT_OK;
}

rayfit_status rayfit_capture_add_robot_pose(rayfit_capture *capture, const char *view,
                                            const rayfit_pose *base_from_gripper,
                                            rayfit_error *error)
{
    if (!capture || !view || !base_from_gripper)
        return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    return capture_add_robot_pose(capture, (robot_pose){view, *base_from_gripper}, error);
}

int rayfit_capture_sighting(const rayfit_capture *capture, size_t index, rayfit_sighting *out)
{
    if (!capture || !out || index >= capture->sighting_count) return 0;
    const sighting *seen = &capture->sightings[index];
    *out = (rayfit_sighting){camera_name(capture, seen->camera),
                             view_name(capture, seen->view),
                             seen->count,
                             seen->stripe_count,
                             (const double *)seen->corners,
                             seen->points,
                             (const double *)seen->stripe};
    return 1;
}
