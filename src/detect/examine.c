#include "detect/examine.h"

#include "detect/thumbnail.h"
#include "formats/photo/photo.h"

static rayfit_status load(const char *path, const rayfit_image *given, photo_file *file,
                          photo_outcome *out, rayfit_error *error)
{
    const double start = clock_seconds();
    file->image = *given;
    if (!file->image.stride) file->image.stride = image_row_bytes(given);
    const rayfit_status status = path ? photo_read(path, file, error) : RAYFIT_OK;
    out->read_seconds += clock_seconds() - start;
    return status;
}

static const char *explain_nothing(const search *search)
{
    const image *smallest = &search->pyramid->levels[search->pyramid->count - 1];
    int low = UINT8_MAX, high = 0;
    for (int y = 0; y < smallest->height; y++) {
        for (int x = 0; x < smallest->width; x++) {
            low = MIN(low, image_row(smallest, y)[x]);
            high = MAX(high, image_row(smallest, y)[x]);
        }
    }
    if (high - low < 3 * LEAST_CONTRAST)
        return high < 32   ? "it is nearly black"
               : low > 224 ? "it is nearly white"
                           : "it has almost no contrast";
    return target_has_dots(search->target) ? "no grid of dots was found. At least 12 must be in "
                                             "view, sharp, and 4 pixels across"
                                           : "no grid of corners was found. At least 12 must be in "
                                             "view, sharp, and 5 pixels apart";
}

static const char *explain(const search *search, const found_board *found, arena *kept)
{
    const target *given = search->target;
    const placement *placement = &found->placement;
    const short_text seen = target_size_text(given->kind, placement->size[0], placement->size[1]);
    target other;
    if (placement->match == MATCH_NONE) return explain_nothing(search);
    if (placement->match != MATCH_UNREAD)
        return arena_format(kept, "its board is %s, and the target %s", seen.text,
                            target_size_text(given->kind, given->columns, given->rows).text);
    if (!find_marked_board(search, &found->lattice, &other))
        return arena_format(kept,
                            "it shows a grid of %s, but not this board's markers. Check the "
                            "board's size and %s, and that the photo is sharp and not mirrored",
                            seen.text,
                            given->kind == TARGET_APRILGRID ? "the gap between its tags"
                                                            : "its markers'");
    const short_text size = target_size_text(other.kind, other.columns, other.rows);
    return other.family == given->family
               ? arena_format(kept, "its markers are those of a board of %s", size.text)
               : arena_format(kept, "its markers are those of a board of %s from DICT_%dX%d_1000",
                              size.text, other.family->bits, other.family->bits);
}

static int by_number(const void *a, const void *b, void *target)
{
    const int *first = ((const board_point *)a)->site, *second = ((const board_point *)b)->site;
    return target_point(target, first[0], first[1]) - target_point(target, second[0], second[1]);
}

static void keep_points(const target *target, const found_board *found, arena *kept,
                        photo_outcome *out)
{
    out->points = NEW(kept, board_point, found->lattice.count);
    if (!out->points) return;
    EACH_NODE (&found->lattice, i, j) {
        board_point *point = &out->points[out->point_count++];
        placement_apply(&found->placement, target, i, j, point->site);
        memcpy(point->pixel, lattice_node(&found->lattice, i, j)->pixel, sizeof point->pixel);
    }
    qsort_r(out->points, (size_t)out->point_count, sizeof *out->points, by_number, (void *)target);
}

static void keep_stripe(const rayfit_photo *photo, const search *search, const lattice *lattice,
                        const image *board, workspace *workspace, arena *kept, photo_outcome *out)
{
    photo_file laser = {&workspace->laser_photo, true, *board};
    rayfit_error cause;
    const bool is_same =
        photo->path && photo->laser_path && strcmp(photo->path, photo->laser_path) == 0;
    const rayfit_status status =
        is_same ? RAYFIT_OK : load(photo->laser_path, &photo->laser_image, &laser, out, &cause);
    kept->failed |= status == RAYFIT_ERR_MEMORY;
    if (status != RAYFIT_OK) {
        out->no_stripe = arena_string(kept, cause.message);
    } else if (laser.image.width != board->width || laser.image.height != board->height) {
        out->no_stripe =
            arena_format(kept, "it is %dx%d, and the board's photo %dx%d", laser.image.width,
                         laser.image.height, board->width, board->height);
    } else {
        double(*centres)[2] = NULL;
        const int count = find_stripe(search, lattice, board, &laser.image, workspace, &centres);
        kept->failed |= count < 0;
        out->stripe = arena_array(kept, (size_t)MAX(count, 0), sizeof *centres);
        if (!out->stripe) return;
        memcpy(out->stripe, centres, count * sizeof *centres);
        out->stripe_count = count;
        if (count == 0) out->no_stripe = "no stripe crosses the board or the paper around it";
    }
}

void examine_photo(const rayfit_photo *photo, const target *target, isa isa, size_t thumbnails,
                   workspace *workspace, arena *kept, photo_outcome *out)
{
    const double start = clock_seconds();
    photo_file file = {&workspace->photo, has_laser_photo(photo)};
    rayfit_error cause;
    pyramid pyramid;
    const search search = {&pyramid, target, isa};
    found_board found;
    *out =
        (photo_outcome){.read_seconds = out->read_seconds, .detect_seconds = out->detect_seconds};
    const double earlier = out->read_seconds;
    const rayfit_status status = load(photo->path, &photo->image, &file, out, &cause);
    if (status != RAYFIT_OK) {
        kept->failed |= status == RAYFIT_ERR_MEMORY;
        out->no_board = arena_string(kept, cause.message);
        return;
    }
    if (!pyramid_build(&file.image, isa, &workspace->pyramid, &pyramid) ||
        !find_board(&search, workspace, &found)) {
        kept->failed = true;
        return;
    }
    out->size = (image_size){file.image.width, file.image.height};
    if (thumbnails)
        out->thumbnail = make_thumbnail(&pyramid, thumbnails, kept, &out->thumbnail_size);
    out->is_turned = file.is_turned;
    out->placement = found.placement;
    if (found.placement.match < MATCH_CUT) out->no_board = explain(&search, &found, kept);
    if (found.placement.match >= MATCH_SMALLER) keep_points(target, &found, kept, out);
    if (out->point_count && has_laser_photo(photo))
        keep_stripe(photo, &search, &found.lattice, &file.image, workspace, kept, out);
    out->detect_seconds += clock_seconds() - start - (out->read_seconds - earlier);
}
