#include "detect/thumbnail.h"

#include "formats/photo/photo.h"

const uint8_t *make_thumbnail(const pyramid *pyramid, size_t photo_count, arena *arena,
                              size_t *size)
{
    /* Encoding a whole photo would take as long as decoding it. */
    const int whole = MAX(pyramid->levels[0].width, pyramid->levels[0].height),
              side = MIN(photo_count > 400   ? 260
                         : photo_count > 100 ? 520
                                             : 720,
                         MAX(whole / 2 + 1, 400));
    const image *level = pyramid->levels;
    while (level + 1 < pyramid->levels + pyramid->count && MAX(level->width, level->height) > side)
        level++;
    char *bytes = encode_jpeg(level, 50, size);
    const uint8_t *kept = bytes ? arena_copy(arena, bytes, *size, 1) : NULL;
    arena->failed |= !kept;
    free(bytes);
    return kept;
}
