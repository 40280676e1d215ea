/* All that one photo gives, kept after its pixels are gone. */
#pragma once

#include "detect/find_board.h"

typedef struct board_point {
    int site[2]; /* column and row */
    double pixel[2];
} board_point;

typedef struct photo_outcome {
    image_size size; /* 0 if it could not be read */
    bool is_turned;
    placement placement;
    int point_count, stripe_count;
    board_point *points; /* in the order of their numbers */
    double (*stripe)[2];
    const char *no_board, *no_stripe; /* why, or NULL */
    const uint8_t *thumbnail;
    size_t thumbnail_size;
    double read_seconds, detect_seconds;
} photo_outcome;

/* What it keeps goes into `kept`, which is marked as failed without memory. `thumbnails` is how
 * many photos get one, or 0. */
void examine_photo(const rayfit_photo *photo, const target *target, isa isa, size_t thumbnails,
                   workspace *workspace, arena *kept, photo_outcome *out);

static inline bool has_laser_photo(const rayfit_photo *photo)
{
    return photo->laser_path || photo->laser_image.pixels;
}
