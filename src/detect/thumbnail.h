/* A small grey copy of a photo, for a report. */
#pragma once

#include "base/arena.h"
#include "detect/pyramid.h"

/* A JPEG file's bytes; smaller the more photos there are. Fails by `arena`. */
const uint8_t *make_thumbnail(const pyramid *pyramid, size_t photo_count, arena *arena,
                              size_t *size);
