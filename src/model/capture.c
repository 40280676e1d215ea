#include "model/capture.h"

#include "base/text.h"

#include <stdlib.h>

rayfit_capture *rayfit_capture_create(void)
{
    return calloc(1, sizeof(rayfit_capture));
}

void rayfit_capture_destroy(rayfit_capture *capture)
{
    if (capture) arena_release(&capture->memory);
    free(capture);
}

static rayfit_status check_name(const intern_table *known, const char *name, const char *what,
                                rayfit_error *error)
{
    if (intern_find_name(known, name) != NOT_FOUND) return RAYFIT_OK;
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
    TRY(check_name(&capture->cameras, camera, "camera", error));
    TRY(check_name(&capture->views, view, "view", error));
    arena *arena = &capture->memory;
    if (intern_find_name(&capture->cameras, camera) == NOT_FOUND) {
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

rayfit_status capture_add_corner(rayfit_capture *capture, sighting *sighting, uint32_t point,
                                 const corner *corner, rayfit_error *error)
{
    if (capture->corner_count == CORNER_LIMIT)
        return FAIL(error, RAYFIT_ERR_INPUT, "more than %d corners", CORNER_LIMIT);
    if (sighting->count == BOARD_LIMIT)
        return FAIL(error, RAYFIT_ERR_INPUT, "more than %d corners on one board", BOARD_LIMIT);
    GROW(&capture->memory, sighting->corners, sighting->count);
    GROW(&capture->memory, sighting->points, sighting->count);
    if (capture->memory.failed) return FAIL_MEMORY(error);
    sighting->corners[sighting->count] = *corner;
    sighting->points[sighting->count++] = point;
    sighting->highest_point = MAX(sighting->highest_point, point);
    capture->corner_count++;
    return RAYFIT_OK;
}

rayfit_status rayfit_capture_add_corners(rayfit_capture *capture, const char *camera,
                                         const char *view, size_t count, const double *board,
                                         const double *pixels, rayfit_error *error)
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
                               error));
    return RAYFIT_OK;
}
