/* Photo files. Each format is told by its first bytes, whatever the file is called. */
#pragma once

#include "model/image.h"

#include <stdio.h>

typedef struct photo_file {
    pixel_buffer *memory;
    bool wants_colour; /* if not, a format that has grey at hand gives that */
    image image;       /* in the sensor's axes, as stored */
    bool is_turned;    /* a tag asks viewers to turn or mirror it */
} photo_file;

/* Fills `image` and `is_turned`. Messages leave out the path. */
rayfit_status photo_read(const char *path, photo_file *photo, rayfit_error *error);

/* Whether a file of this name should hold a photo that can be read. */
bool is_photo_name(const char *name);

/* Replaces `path` atomically by a file of a grey or colour image, which for JPEG has 8 bits. */
rayfit_status photo_write_png(const char *path, const image *image, rayfit_error *error);
rayfit_status photo_write_jpeg(const char *path, const image *image, rayfit_error *error);

/* The same in memory, to be released with free(); NULL without memory. */
char *encode_jpeg(const image *image, int quality, size_t *size);

/* What the decoders share. */

/* Refuses a size past the limit, or else sets up `image` and gives its first row in `*pixels`. */
rayfit_status photo_allocate(photo_file *photo, uint32_t width, uint32_t height, int channels,
                             int bits, uint8_t **pixels, rayfit_error *error);

/* `exif` starts at its TIFF header. */
bool exif_is_turned(const uint8_t *exif, size_t size);

rayfit_status decode_jpeg(FILE *file, photo_file *photo, rayfit_error *error);
rayfit_status decode_png(FILE *file, photo_file *photo, rayfit_error *error);
rayfit_status decode_tiff(FILE *file, photo_file *photo, rayfit_error *error);
rayfit_status decode_pnm(FILE *file, photo_file *photo, rayfit_error *error);

#define DAMAGED_PHOTO(error, cause) FAIL(error, RAYFIT_ERR_INPUT, "it is damaged (%s)", cause)
