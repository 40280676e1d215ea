#include "detect/judge.h"

#include "base/buckets.h"

static const char *label_of(const photo_set *set, size_t index, bool of_laser)
{
    const rayfit_photo *photo = &set->photos[index];
    const char *path = of_laser ? photo->laser_path : photo->path,
               *slash = path ? strrchr(path, '/') : NULL, *name = slash ? slash + 1 : path;
    const char *label = arena_format(&set->result->memory, "%s/%s", photo->camera,
                                     name && is_utf8(name) ? name : photo->view);
    return label ? label : "";
}

/* Votes for pairs of numbers. */
typedef struct ballot {
    intern_table keys;
    uint32_t *votes, most;
    size_t winner;
} ballot;

static void cast_vote(ballot *ballot, arena *arena, int first, int second, size_t voter)
{
    const uint32_t known = ballot->keys.count,
                   key = intern(&ballot->keys, arena, (int[]){first, second}, 2 * sizeof(int));
    if (key == known) GROW(arena, ballot->votes, known);
    if (arena->failed || ++ballot->votes[key] <= ballot->most) return;
    ballot->most = ballot->votes[key];
    ballot->winner = voter;
}

/* A grid that is smaller than the target is a covered board if some photo shows the whole, and it
 * is too large to be a chance pattern. */
static rayfit_status judge_board_size(const photo_set *set)
{
    const target *target = set->target;
    uint32_t counts[MATCH_FULL + 1] = {0};
    for (size_t i = 0; i < set->count; i++)
        counts[set->outcomes[i].placement.match]++;
    ballot sizes = {0};
    for (size_t i = 0; i < set->count; i++) {
        const placement *seen = &set->outcomes[i].placement;
        if (seen->match == MATCH_SMALLER && counts[MATCH_FULL] &&
            3 * set->outcomes[i].point_count >= target_point_count(target))
            set->outcomes[i].no_board = NULL;
        else if (seen->match == MATCH_SMALLER || seen->match == MATCH_LARGER)
            cast_vote(&sizes, &set->result->memory, MIN(seen->size[0], seen->size[1]),
                      MAX(seen->size[0], seen->size[1]), i);
    }
    if (sizes.most <= counts[MATCH_FULL] ||
        (counts[MATCH_CUT] && (sizes.most < 2 || 3 * sizes.most < counts[MATCH_CUT])))
        return RAYFIT_OK;
    const int *seen = set->outcomes[sizes.winner].placement.size;
    return RESULT_FAIL(set->result, "wrong_board_size",
                       "The board in %u of %zu photos is %s, and the target says %s.%s", sizes.most,
                       set->count, target_size_text(target->kind, seen[0], seen[1]).text,
                       target_size_text(target->kind, target->columns, target->rows).text,
                       target->kind == TARGET_CHESSBOARD
                           ? " Count inner corners, which are one fewer than the squares."
                       : target->kind == TARGET_CIRCLES
                           ? " If its rows are staggered, it is acircles."
                           : "");
}

/* Some cameras and converters add a row or column. Any more is another crop, zoom or camera. */
static rayfit_status judge_image_size(const photo_set *set, const uint32_t *members, size_t count,
                                      image_size *size, rayfit_error *error)
{
    ballot sizes = {0};
    for (const uint32_t *i = members; i < members + count; i++)
        if (!set->outcomes[*i].no_board)
            cast_vote(&sizes, &set->result->memory, set->outcomes[*i].size.width,
                      set->outcomes[*i].size.height, *i);
    if (size->width == 0) *size = set->outcomes[sizes.winner].size;
    short_text near = {""};
    for (const uint32_t *i = members; i < members + count; i++) {
        const image_size own = set->outcomes[*i].size;
        const int gap = MAX(abs(own.width - size->width), abs(own.height - size->height));
        if (set->outcomes[*i].no_board || gap == 0) continue;
        list_append(&near, label_of(set, *i, false));
        if (gap > 1)
            return FAIL(error, RAYFIT_ERR_INPUT,
                        "%s is %dx%d, and this camera's other photos are %dx%d; %s",
                        label_of(set, *i, false), own.width, own.height, size->width, size->height,
                        own.width == size->height
                            ? "a program has turned it, so use the original"
                            : "a calibration holds for one size, so remove it");
    }
    if (near.text[0])
        result_note(
            set->result, RAYFIT_GOOD, "size_slack",
            "These differ from %dx%d by a pixel, and are taken to start at the same corner: %s.",
            size->width, size->height, near.text);
    return RAYFIT_OK;
}

/* To a hundred-thousandth of a pixel and a nanometre, which keeps the tables short. */
static void round_all(double *values, int count, double parts)
{
    for (int k = 0; k < count; k++)
        values[k] = round(values[k] * parts) / parts;
}

static rayfit_status add_photo(const photo_set *set, size_t index, image_size size,
                               rayfit_capture *capture, rayfit_error *error)
{
    const target *target = set->target;
    const rayfit_photo *photo = &set->photos[index];
    const photo_outcome *outcome = &set->outcomes[index];
    sighting *seen = NULL;
    TRY(capture_sighting(capture, photo->camera, photo->view, &seen, error));
    if (seen->count)
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "%s: view %s of this camera is given twice, as by a file of the same name with "
                    "another ending",
                    label_of(set, index, false), photo->view);
    capture->sizes[seen->camera] = size;
    seen->origin = outcome->placement.origin;
    for (const board_point *point = outcome->points; point < outcome->points + outcome->point_count;
         point++) {
        corner corner = {.pixel = {point->pixel[0], point->pixel[1]}};
        target_to_board(
            target,
            (double[]){target_line(target, point->site[0]), target_line(target, point->site[1])},
            corner.board);
        round_all(corner.board, 2, 1e12);
        round_all(corner.pixel, 2, 1e5);
        TRY(capture_add_corner(capture, seen,
                               (uint32_t)target_point(target, point->site[0], point->site[1]),
                               &corner, 1, error));
    }
    round_all((double *)outcome->stripe, 2 * outcome->stripe_count, 1e5);
    for (int k = 0; k < outcome->stripe_count; k++)
        TRY(capture_add_stripe_point(capture, seen, outcome->stripe[k], 1, error));
    return RAYFIT_OK;
}

static rayfit_status judge_camera(const photo_set *set, const uint32_t *members, size_t count,
                                  rayfit_capture *capture, rayfit_error *error)
{
    const char *camera = set->photos[*members].camera;
    size_t boards = 0, turned = 0, lit = 0, stripes = 0, nearest = *members;
    for (const uint32_t *i = members; i < members + count; i++) {
        const photo_outcome *outcome = &set->outcomes[*i];
        if (outcome->placement.match > set->outcomes[nearest].placement.match) nearest = *i;
        if (outcome->no_board) continue;
        boards++;
        turned += outcome->is_turned;
        lit += has_laser_photo(&set->photos[*i]);
        stripes += outcome->stripe_count > 0;
    }
    if (boards == 0)
        return RESULT_FAIL(set->result, "no_boards",
                           "None of the %zu photos of camera %s gives a board. In %s, %s.", count,
                           camera, label_of(set, nearest, false), set->outcomes[nearest].no_board);
    const uint32_t known = intern_find_name(&capture->cameras, camera);
    image_size size = known == NOT_FOUND ? (image_size){0} : capture->sizes[known];
    TRY(judge_image_size(set, members, count, &size, error));
    if (turned)
        result_note(set->result, RAYFIT_GOOD, "sensor_axes",
                    "%zu photos of camera %s carry a tag that turns them for viewing. It is "
                    "ignored: pixels and the camera are in "
                    "the sensor's axes, %dx%d.",
                    turned, camera, size.width, size.height);
    for (const uint32_t *i = members; i < members + count; i++)
        if (!set->outcomes[*i].no_board) TRY(add_photo(set, *i, size, capture, error));
    return lit && !stripes
               ? RESULT_FAIL(
                     set->result, "no_stripes",
                     "None of the %zu laser photos of camera %s shows a stripe on the board.", lit,
                     camera)
               : RAYFIT_OK;
}

static void list_photos(const photo_set *set, bool with_findings)
{
    arena *arena = &set->result->memory;
    rayfit_photo_result *listed = NEW(arena, rayfit_photo_result, set->count);
    short_text parts = {""};
    size_t other_layout = 0;
    for (size_t i = 0; i < set->count && !arena->failed; i++) {
        const photo_outcome *outcome = &set->outcomes[i];
        const bool is_used = !outcome->no_board;
        const char *reason = is_used ? outcome->no_stripe : outcome->no_board;
        listed[i] = (rayfit_photo_result){
            arena_string(arena, set->photos[i].camera),
            arena_string(arena, set->photos[i].view),
            is_used * outcome->point_count,
            is_used * outcome->stripe_count,
            reason ? arena_string(arena, reason) : NULL,
            outcome->thumbnail ? arena_copy(arena, outcome->thumbnail, outcome->thumbnail_size, 1)
                               : NULL,
            outcome->thumbnail_size};
        set->result->shown.observations_used += (size_t)listed[i].points;
        other_layout += is_used && outcome->placement.is_legacy != set->target->is_legacy;
        if (is_used && outcome->placement.origin == ORIGIN_FREE)
            list_append(&parts, label_of(set, i, false));
        if (reason && with_findings)
            result_note(set->result, RAYFIT_GOOD,
                        is_used               ? "no_stripe"
                        : outcome->size.width ? "no_board"
                                              : "unreadable_photo",
                        "%s %s: %s.", label_of(set, i, is_used),
                        is_used ? "gives no stripe" : "is passed over", reason);
    }
    set->result->shown.photos = listed;
    set->result->shown.photo_count = set->count;
    if (parts.text[0] && with_findings)
        result_note(set->result, RAYFIT_GOOD, "partial_boards",
                    "Only a part of the board is seen in: %s.", parts.text);
    static const char *const layouts[2][2] = {
        {"the layout of OpenCV 4.6 and later", "the legacy layout, of OpenCV before 4.6"},
        {"tags with a border of two bits", "tags with a border of one bit"}};
    if (other_layout)
        result_note(set->result, RAYFIT_GOOD, "board_layout", "In %zu photos the board has %s.",
                    other_layout,
                    layouts[set->target->kind == TARGET_APRILGRID][!set->target->is_legacy]);
}

rayfit_status judge_photos(const photo_set *set, rayfit_capture *capture, rayfit_error *error)
{
    result *result = set->result;
    intern_table cameras = {0};
    struct member {
        uint32_t camera;
    } *members = NEW(&result->memory, struct member, set->count);
    for (size_t i = 0; i < set->count && !result->memory.failed; i++)
        members[i].camera = intern_name(&cameras, &result->memory, set->photos[i].camera);
    if (result->memory.failed) return FAIL_MEMORY(error);
    const buckets groups = BUCKETS_BY(&result->memory, members, camera, set->count, cameras.count);
    rayfit_status status = judge_board_size(set);
    list_photos(set, status == RAYFIT_OK);
    for (uint32_t c = 0; c < cameras.count && status == RAYFIT_OK && !result->memory.failed; c++)
        status = judge_camera(set, groups.items + groups.begin[c],
                              groups.begin[c + 1] - groups.begin[c], capture, error);
    for (size_t i = 0; status == RAYFIT_OK && i < result->shown.finding_count; i++)
        status = capture_add_note(capture, result->findings[i], error);
    return status;
}
