#include "formats/photo/photo.h"
#include "formats/sink.h"

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>

/* Each scan of a progressive file costs a pass over the image. Cameras write about ten. */
enum { SCAN_LIMIT = 200 };

static void give_up(j_common_ptr decoder)
{
    longjmp(*(jmp_buf *)decoder->client_data, 1);
}

/* The library makes up the pixels that it lacks, and only warns. Other warnings are harmless. */
static void on_message(j_common_ptr decoder, int level)
{
    const int code = decoder->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        give_up(decoder);
}

static void limit_scans(j_common_ptr decoder)
{
    if (((j_decompress_ptr)decoder)->input_scan_number > SCAN_LIMIT)
        ERREXIT(decoder, JERR_BAD_PROG_SCRIPT);
}

static rayfit_status decompress(j_decompress_ptr decoder, FILE *file, photo_file *photo,
                                rayfit_error *error)
{
    static const char exif_mark[6] = "Exif";
    jpeg_stdio_src(decoder, file);
    jpeg_save_markers(decoder, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(decoder, TRUE);
    for (jpeg_saved_marker_ptr marker = decoder->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof exif_mark &&
            memcmp(marker->data, exif_mark, sizeof exif_mark) == 0)
            photo->is_turned = exif_is_turned(marker->data + sizeof exif_mark,
                                              marker->data_length - sizeof exif_mark);
    const bool in_colour = photo->wants_colour && decoder->num_components > 1;
    decoder->out_color_space = in_colour ? JCS_RGB : JCS_GRAYSCALE;
    uint8_t *pixels = NULL;
    TRY(photo_allocate(photo, decoder->image_width, decoder->image_height, in_colour ? 3 : 1, 8,
                       &pixels, error));
    jpeg_start_decompress(decoder);
    while (decoder->output_scanline < decoder->output_height)
        jpeg_read_scanlines(
            decoder, &(JSAMPROW){pixels + decoder->output_scanline * photo->image.stride}, 1);
    return RAYFIT_OK;
}

rayfit_status decode_jpeg(FILE *file, photo_file *photo, rayfit_error *error)
{
    jmp_buf failure;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress = {limit_scans};
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors),
                                             .client_data = &failure};
    errors.error_exit = give_up;
    errors.emit_message = on_message;
    if (setjmp(failure)) {
        char cause[JMSG_LENGTH_MAX];
        errors.format_message((j_common_ptr)&decoder, cause);
        jpeg_destroy_decompress(&decoder);
        return errors.msg_code == JERR_OUT_OF_MEMORY ? FAIL_MEMORY(error)
                                                     : DAMAGED_PHOTO(error, cause);
    }
    jpeg_create_decompress(&decoder);
    decoder.progress = &progress;
    const rayfit_status status = decompress(&decoder, file, photo, error);
    jpeg_destroy_decompress(&decoder);
    return status;
}

static void compress(j_compress_ptr encoder, const image *image, int quality)
{
    encoder->image_width = image->width;
    encoder->image_height = image->height;
    encoder->input_components = image->channels;
    encoder->in_color_space = image->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(encoder);
    jpeg_set_quality(encoder, quality, TRUE);
    encoder->dct_method =
        quality < 90 ? JDCT_IFAST : JDCT_ISLOW; /* its error shows only above 90 */
    jpeg_start_compress(encoder, TRUE);
    while (encoder->next_scanline < encoder->image_height)
        jpeg_write_scanlines(
            encoder, &(JSAMPROW){(JSAMPROW)image_row(image, (int)encoder->next_scanline)}, 1);
    jpeg_finish_compress(encoder);
}

char *encode_jpeg(const image *image, int quality, size_t *size)
{
    char *bytes = NULL;
    FILE *volatile memory = open_memstream(&bytes, size);
    if (!memory) return NULL;
    jmp_buf failure;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors), .client_data = &failure};
    errors.error_exit = give_up;
    volatile bool is_written = false;
    if (!setjmp(failure)) {
        jpeg_create_compress(&encoder);
        jpeg_stdio_dest(&encoder, memory);
        compress(&encoder, image, quality);
        is_written = true;
    }
    jpeg_destroy_compress(&encoder);
    if (fclose(memory) == 0 && is_written) return bytes;
    free(bytes);
    return NULL;
}

static rayfit_status encode(sink *sink, const void *context, rayfit_error *error)
{
    const image *image = context;
    if (image->bits != 8 || image->channels == 4)
        return FAIL(error, RAYFIT_ERR_OUTPUT, "a JPEG file cannot hold this photo's channels");
    size_t size = 0;
    char *bytes = encode_jpeg(image, 95, &size);
    if (!bytes) return FAIL_MEMORY(error);
    sink_bytes(sink, bytes, size);
    free(bytes);
    return RAYFIT_OK;
}

rayfit_status photo_write_jpeg(const char *path, const image *image, rayfit_error *error)
{
    return write_file(path, encode, image, error);
}
