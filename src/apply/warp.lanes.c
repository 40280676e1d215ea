/* The rows of a warp, and bilinear sampling in fixed point. */
#include "apply/apply.h"

#include "camera/project.h"

enum { PACKS = PROJECTION_BATCH / LANES };

typedef LOOSE_VECTOR(int32_t, 16) lane_integers;
typedef LOOSE_VECTOR(uint16_t, 8) lane_shares;
typedef LOOSE_VECTOR(uint8_t, 8) eight_bytes;
typedef LOOSE_VECTOR(uint16_t, 16) eight_words;
typedef LOOSE_VECTOR(int32_t, 32) eight_integers;

/* In 256ths of a pixel, short of the last, so that all four neighbours exist. */
KERNEL lane_integers to_fixed(lanes at, int size)
{
    return __builtin_convertvector(
        lanes_min(lanes_max(256 * at + 0.5, splat(0)), splat(256.0 * (size - 1) - 1)),
        lane_integers);
}

static void map_row(const warp_geometry *geometry, int y, int width, warp_row out)
{
    const rayfit_camera *camera = geometry->camera;
    const lens_type lens = camera_lens(camera);
    const double *m = geometry->ray_from_pixel, least = geometry->least_cosine;
    lanes rays[3 * PACKS], pixels[2 * PACKS];
    for (int first = 0; first < width; first += PROJECTION_BATCH) {
        for (int p = 0; p < PACKS; p++)
            for (int k = 0; k < 3; k++)
                rays[3 * p + k] = m[3 * k] * ((lanes){0, 1, 2, 3} + (first + p * LANES)) +
                                  (m[3 * k + 1] * y + m[3 * k + 2]);
        VARIANT(project_lanes)(lens, &(projection_job){camera->params, rays, PACKS, pixels});
        for (int p = 0; p < PACKS; p++) {
            const lanes *ray = rays + 3 * p, u = pixels[2 * p], v = pixels[2 * p + 1];
            const lane_mask is_seen =
                (lane_mask)(ray[2] * lanes_max(ray[2], -ray[2]) >
                            least * fabs(least) *
                                (ray[0] * ray[0] + ray[1] * ray[1] + ray[2] * ray[2])) &
                (lane_mask)(u >= -0.5) & (lane_mask)(v >= -0.5) &
                (lane_mask)(u <= camera->width - 0.5) & (lane_mask)(v <= camera->height - 0.5);
            const lane_integers across =
                                    to_fixed(lanes_select(is_seen, u, splat(0)), camera->width),
                                down = to_fixed(lanes_select(is_seen, v, splat(0)), camera->height),
                                is_outside = __builtin_convertvector(
                                    lanes_select(is_seen, splat(0), splat(-1)), lane_integers);
            typedef LOOSE_VECTOR(uint32_t, 16) lane_places;
            *(lane_places *)(out.places + first + p * LANES) =
                (lane_places)(down >> 8) << 16 | (lane_places)(across >> 8 | is_outside);
            *(lane_shares *)(out.shares + first + p * LANES) =
                __builtin_convertvector((down & 255) << 8 | (across & 255), lane_shares);
        }
    }
}

KERNEL void sample_pixel(const image *photo, uint32_t place, uint32_t shares, int x, uint8_t *out)
{
    const int channels = photo->channels, left = (int)(place & 0xFFFF) * channels;
    const uint32_t right = shares & 255, lower = shares >> 8;
    for (int c = 0; c < channels; c++) {
        uint32_t rows[2] = {0};
        for (int k = 0; place != OUTSIDE && k < 2; k++) {
            const uint8_t *row = image_row(photo, (int)(place >> 16) + k);
            rows[k] = image_sample(photo, row, left + c) * (256 - right) +
                      image_sample(photo, row, left + channels + c) * right;
        }
        const uint32_t value = (rows[0] * (256 - lower) + rows[1] * lower + 32768) >> 16;
        if (photo->bits == 8)
            out[x * channels + c] = (uint8_t)value;
        else
            ((uint16_t *)out)[x * channels + c] = (uint16_t)value;
    }
}

KERNEL eight_integers gather(const uint8_t *bytes, eight_integers offsets)
{
    eight_integers out;
    UNROLL
    for (int k = 0; k < 8; k++) {
        int32_t word;
        memcpy(&word, bytes + offsets[k], sizeof word);
        out[k] = word;
    }
    return out;
}

typedef LOOSE_VECTOR(uint16_t, 32) sixteen_words;

/* Blends every byte of a toward b. `share` has each pixel's in both halves. */
KERNEL eight_integers blend(eight_integers a, eight_integers b, sixteen_words share)
{
    const sixteen_words x = (sixteen_words)a, y = (sixteen_words)b, rest = 256 - share;
    return (eight_integers)(((x & 255) * rest + (y & 255) * share + 128) >> 8 |
                            (((x >> 8) * rest + (y >> 8) * share + 128) & 0xFF00));
}

/* Eight pixels of 8-bit channels, each read and written as four bytes. */
KERNEL void sample_eight(const image *photo, int channels, eight_integers places,
                         eight_integers shares, uint8_t *out)
{
    const uint8_t *top = photo->pixels, *bottom = top + photo->stride;
    const eight_integers is_inside = places != -1,
                         offsets = ((places >> 16 & 0xFFFF) * (int32_t)photo->stride +
                                    (places & 0xFFFF) * channels) &
                                   is_inside;
    const sixteen_words right = (sixteen_words)((shares & 255) * 0x10001),
                        lower = (sixteen_words)((shares >> 8) * 0x10001);
    const eight_integers left = blend(gather(top, offsets), gather(bottom, offsets), lower),
                         next = channels == 1 ? left >> 8
                                              : blend(gather(top + channels, offsets),
                                                      gather(bottom + channels, offsets), lower),
                         values = blend(left, next, right) & is_inside;
    if (channels == 1) *(eight_bytes *)out = __builtin_convertvector(values, eight_bytes);
    UNROLL
    for (int k = 0; channels > 1 && k < 8; k++)
        memcpy(out + k * channels, &(int32_t){values[k]}, sizeof(int32_t));
}

KERNEL int sample_bytes(const image *photo, int channels, warp_row row, int width, uint8_t *out)
{
    const image own = *photo;
    int x = 0;
    for (; x + 8 < width; x += 8) {
        const eight_integers places = *(const eight_integers *)(row.places + x);
        /* Four bytes from the last pixels of the last row would pass the photo's end. */
        const eight_integers is_at_end =
            ((places >> 16 & 0xFFFF) == own.height - 2) & ((places & 0xFFFF) > own.width - 5);
        if (lanes_any((lane_mask)(is_at_end | (eight_integers)((lane_mask)is_at_end << 32))))
            for (int k = x; k < x + 8; k++)
                sample_pixel(photo, row.places[k], row.shares[k], k, out);
        else
            sample_eight(
                &own, channels, places,
                __builtin_convertvector(*(const eight_words *)(row.shares + x), eight_integers),
                out + x * channels);
    }
    return x;
}

static void sample_row(const image *photo, warp_row row, int width, uint8_t *out)
{
    const bool in_lanes = photo->bits == 8 && photo->width > 4 &&
                          photo->stride * photo->height < INT32_MAX &&
                          __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    int x = !in_lanes              ? 0
            : photo->channels == 1 ? sample_bytes(photo, 1, row, width, out)
            : photo->channels == 3 ? sample_bytes(photo, 3, row, width, out)
                                   : sample_bytes(photo, 4, row, width, out);
    for (; x < width; x++)
        sample_pixel(photo, row.places[x], row.shares[x], x, out);
}

const warp_kernels VARIANT(warp_kernels) = {map_row, sample_row};
