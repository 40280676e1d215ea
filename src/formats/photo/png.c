#include "formats/photo/photo.h"
#include "formats/sink.h"

#include <png.h>
#include <zlib.h>

static void on_error(png_structp png, png_const_charp cause)
{
    (void)DAMAGED_PHOTO((rayfit_error *)png_get_error_ptr(png), cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp text)
{
    (void)png;
    (void)text;
}

static rayfit_status read_rows(png_structp png, png_infop info, photo_file *photo,
                               rayfit_error *error)
{
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours has the clearer message */
    png_read_info(png, info);
    png_bytep exif = NULL;
    png_uint_32 exif_size = 0;
    photo->is_turned =
        png_get_eXIf_1(png, info, &exif_size, &exif) && exif_is_turned(exif, exif_size);
    uint8_t *pixels = NULL;
    TRY(photo_allocate(photo, png_get_image_width(png, info), png_get_image_height(png, info),
                       png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? 3 : 1,
                       MAX(png_get_bit_depth(png, info), 8), &pixels, error));
    png_set_expand(png);
    png_set_strip_alpha(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < photo->image.height; y++)
            png_read_row(png, pixels + y * photo->image.stride, NULL);
    return RAYFIT_OK;
}

rayfit_status decode_png(FILE *file, photo_file *photo, rayfit_error *error)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    volatile rayfit_status status = info ? RAYFIT_ERR_INPUT : FAIL_MEMORY(error);
    if (info) {
        if (!setjmp(png_jmpbuf(png))) {
            png_init_io(png, file);
            status = read_rows(png, info, photo, error);
        }
    }
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}

static void pass_on(png_structp png, png_bytep bytes, size_t size)
{
    sink_bytes(png_get_io_ptr(png), bytes, size);
}

static void write_rows(png_structp png, png_infop info, const image *image)
{
    png_set_IHDR(png, info, image->width, image->height, image->bits,
                 image->channels == 1   ? PNG_COLOR_TYPE_GRAY
                 : image->channels == 4 ? PNG_COLOR_TYPE_RGB_ALPHA
                                        : PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Noise leaves no repeats to search for. */
    png_set_filter(png, 0, PNG_FILTER_SUB);
    png_set_compression_strategy(png, Z_HUFFMAN_ONLY);
    png_write_info(png, info);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) png_set_swap(png);
    for (int y = 0; y < image->height; y++)
        png_write_row(png, image_row(image, y));
    png_write_end(png, info);
}

static rayfit_status encode(sink *sink, const void *image, rayfit_error *error)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    volatile bool is_written = false;
    if (info) {
        if (!setjmp(png_jmpbuf(png))) {
            png_set_write_fn(png, sink, pass_on, NULL);
            write_rows(png, info, image);
            is_written = true;
        }
    }
    png_destroy_write_struct(&png, &info);
    return is_written ? RAYFIT_OK : FAIL_MEMORY(error);
}

rayfit_status photo_write_png(const char *path, const image *image, rayfit_error *error)
{
    return write_file(path, encode, image, error);
}
