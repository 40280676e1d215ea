/* COLMAP's sparse models, as text or bytes. Its first pixel's centre is (0.5, 0.5) and ours (0, 0).
 */
#pragma once

#include "formats/scene/scene_files.h"

typedef struct colmap_model {
    const char *name;
    lens_model lens;
} colmap_model;

/* By COLMAP's number. Their parameters are in the order of ours. */
static const colmap_model colmap_models[] = {
    {"SIMPLE_PINHOLE", LENS_SIMPLE_PINHOLE},
    {"PINHOLE", LENS_PINHOLE},
    {"SIMPLE_RADIAL", LENS_SIMPLE_RADIAL},
    {"RADIAL", LENS_SIMPLE_RADIAL2},
    {"OPENCV", LENS_OPENCV4},
    {"OPENCV_FISHEYE", LENS_FISHEYE},
    {"FULL_OPENCV", LENS_RATIONAL},
    {"FOV", LENS_FOV},
    {"SIMPLE_RADIAL_FISHEYE", LENS_SIMPLE_FISHEYE1},
    {"RADIAL_FISHEYE", LENS_SIMPLE_FISHEYE2},
    {"THIN_PRISM_FISHEYE", LENS_THIN_PRISM_FISHEYE},
    {"RAD_TAN_THIN_PRISM_FISHEYE", LENS_FISHEYE624},
    {"SIMPLE_DIVISION", LENS_SIMPLE_DIVISION},
    {"DIVISION", LENS_DIVISION},
    {"SIMPLE_FISHEYE", LENS_SIMPLE_FISHEYE},
    {"FISHEYE", LENS_EQUIDISTANT},
    {"EUCM", LENS_EUCM},
    {"EQUIRECTANGULAR", LENS_EQUIRECTANGULAR},
};

/* -1 if COLMAP lacks the lens. */
static inline int colmap_model_number(lens_type lens)
{
    int number = COUNT_OF(colmap_models) - 1;
    while (number >= 0 && (lens.tilted || colmap_models[number].lens != lens.model))
        number--;
    return number;
}

static inline void shift_centre(lens_type lens, double *params, double shift)
{
    for (int k = 0; lens_centre_index(lens) >= 0 && k < 2; k++)
        params[lens_centre_index(lens) + k] += shift;
}

enum { CAMERAS_FILE, POINTS_FILE, IMAGES_FILE, RIGS_FILE, FRAMES_FILE, COLMAP_FILES };

static inline const char *colmap_path(const char *folder, int file, bool is_binary, arena *arena)
{
    static const char *const names[] = {"cameras", "points3D", "images", "rigs", "frames"};
    const char *path =
        arena_format(arena, "%s/%s.%s", folder, names[file], is_binary ? "bin" : "txt");
    return path ? path : "";
}

#define NO_POINT UINT64_MAX

typedef struct keypoint {
    double pixel[2]; /* as in the file */
    uint64_t point;
} keypoint;

enum { SENSOR_CAMERA, SENSOR_IMU };

typedef struct colmap_sensor {
    uint32_t type, id;
    uint32_t place; /* in sensor_from_rig; RAYFIT_NONE for the first, or without a pose */
    uint64_t data;  /* in a frame: the image's id */
} colmap_sensor;

/* A rig, or a frame, whose `rig` is then an index. */
typedef struct colmap_group {
    uint32_t id, rig, count;
    colmap_sensor *sensors;
} colmap_group;

/* What the model has besides a reconstruction's arrays. */
typedef struct colmap_rest {
    size_t image_count, unmatched;
    struct keypoint_list {
        size_t count;
        /* A share holds those of its points, and the unmatched ones of every few images. */
        uint32_t held, *numbers; /* the latter ascend; NULL if it holds them all */
        keypoint *items;
    } *keypoints; /* by image */
    size_t rig_count, frame_count, sensor_count;
    colmap_group *rigs, *frames;
} colmap_rest;

static inline uint32_t keypoint_number(const struct keypoint_list *list, uint32_t item)
{
    return list->numbers ? list->numbers[item] : item;
}

/* NULL if there is none, or the caller has changed the scene so that it no longer holds. */
const colmap_rest *colmap_rest_of(const rayfit_reconstruction *scene);
