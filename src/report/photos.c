/* A report's thumbnails. */
#include "report/report.h"

#include "detect/thumbnail.h"
#include "formats/photo/photo.h"
#include "formats/photo_folders.h"
#include "model/pairing.h"

enum { MOST_BYTES = 8 << 20 };

rayfit_status link_photos(rayfit_report *report, rayfit_error *error)
{
    const json_t *views = json_object_get(json_object_get(report->data, "result"), "views"),
                 *photos = json_object_get(report->data, "photos");
    arena scratch = {0};
    name_index index = {0};
    for (size_t v = 0; v < json_array_size(views); v++)
        name_index_add(&index, &scratch,
                       json_string_value(json_object_get(json_array_get(views, v), "name")) ?: "");
    for (size_t i = 0; json_array_size(views) && i < json_array_size(photos) && !scratch.failed;
         i++) {
        json_t *photo = json_array_get(photos, i);
        const char *name = json_string_value(json_object_get(photo, "view"));
        uint32_t view = name_index_find(&index, name, false);
        if (view == NOT_FOUND) view = name_index_find(&index, name, true);
        if (view != NOT_FOUND)
            scratch.failed |= json_object_set_new(photo, "view_index", json_integer(view)) != 0;
    }
    const bool failed = scratch.failed;
    arena_release(&scratch);
    return failed ? FAIL_MEMORY(error) : RAYFIT_OK;
}

static rayfit_status add_photos(rayfit_report *report, const rayfit_photo_result *photos,
                                size_t count, rayfit_error *error)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += photos[i].thumbnail_size;
    const size_t stride =
        report_stride(report, count, MAX(count / (1 + bytes / MOST_BYTES), 1), "photos");
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const rayfit_photo_result *photo = &photos[i];
        json_t *entry = json_pack("{ss ss ss*}", "camera", photo->camera, "view", photo->view,
                                  "reason", photo->reason);
        if (photo->thumbnail && i % stride == 0)
            entry = json_with(entry, "jpeg",
                              json_from_bytes(report, photo->thumbnail, photo->thumbnail_size));
        list = json_with_item(list, entry);
    }
    TRY(report_set(report, "photos", list, error));
    return link_photos(report, error);
}

rayfit_status rayfit_report_add_photos(rayfit_report *report, const rayfit_result *detection,
                                       rayfit_error *error)
{
    return report && detection
               ? add_photos(report, detection->photos, detection->photo_count, error)
               : REFUSE(error, "a null argument");
}

/* Whether the result, if it is there yet, has a camera of this name and size. */
static bool could_be_from(const rayfit_report *report, const char *name, const image *photo)
{
    const json_t *cameras = json_object_get(json_object_get(report->data, "result"), "cameras");
    bool found = json_array_size(cameras) == 0;
    for (size_t c = 0; c < json_array_size(cameras); c++) {
        const json_t *camera = json_array_get(cameras, c);
        double size[2];
        found |= strcmp(json_string_value(json_object_get(camera, "name")) ?: "", name) == 0 &&
                 json_to_numbers(json_object_get(camera, "size"), 2, size) &&
                 size[0] == photo->width && size[1] == photo->height;
    }
    return found;
}

static rayfit_status shrink_all(rayfit_report *report, photo_list *list, pixel_buffer memory[2],
                                rayfit_error *error)
{
    rayfit_photo_result *photos = NEW(&list->memory, rayfit_photo_result, list->count);
    bool belongs = false;
    for (size_t i = 0; i < list->count && !list->memory.failed; i++) {
        photo_file file = {&memory[0]};
        pyramid pyramid;
        rayfit_error cause;
        photos[i] = (rayfit_photo_result){list->photos[i].camera, list->photos[i].view};
        const rayfit_status status = photo_read(list->photos[i].path, &file, &cause);
        if (status == RAYFIT_ERR_MEMORY ||
            (status == RAYFIT_OK &&
             !pyramid_build(&file.image, isa_fastest(), &memory[1], &pyramid)))
            return FAIL_MEMORY(error);
        if (status == RAYFIT_OK)
            photos[i].thumbnail =
                make_thumbnail(&pyramid, list->count, &list->memory, &photos[i].thumbnail_size);
        else
            photos[i].reason = arena_string(&list->memory, cause.message);
        const char *camera = photos[i].camera;
        belongs |= status == RAYFIT_OK && could_be_from(report, camera, &file.image);
        if (i + 1 < list->count && strcmp(list->photos[i + 1].camera, camera) == 0) continue;
        if (!belongs)
            return FAIL(error, RAYFIT_ERR_INPUT,
                        "%s: the result has no camera \"%s\" with photos of this size; give the "
                        "folders that were calibrated",
                        list->photos[i].path, camera);
        belongs = false;
    }
    return list->memory.failed ? FAIL_MEMORY(error)
                               : add_photos(report, photos, list->count, error);
}

rayfit_status rayfit_report_read_photos(rayfit_report *report, const rayfit_photo_folders *folders,
                                        rayfit_error *error)
{
    if (!report || !folders || !folders->paths) return REFUSE(error, "a null argument");
    photo_list list = {0};
    pixel_buffer memory[2] = {{0}};
    rayfit_status status = list_photo_folders(folders, &list, error);
    if (status == RAYFIT_OK) status = shrink_all(report, &list, memory, error);
    free(memory[0].bytes);
    free(memory[1].bytes);
    arena_release(&list.memory);
    return status;
}
