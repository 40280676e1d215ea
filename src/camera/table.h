/* The lens models. To add one, write its formula in models/, include that from formula.h, and add
 * a row here. */
#pragma once

/* X(identifier, name, projection, distortion formula, focal form, coefficient count, names...) */
/* clang-format off */
#define LENS_MODELS(X)                                                                             \
    X(PINHOLE, "pinhole", PERSPECTIVE, pinhole_distort, FX_FY_CX_CY, 0, NULL)                      \
    X(RADIAL2, "radial2", PERSPECTIVE, radial2_distort, FX_FY_CX_CY, 2, "k1", "k2")                \
    X(OPENCV5, "opencv5", PERSPECTIVE, opencv5_distort, FX_FY_CX_CY, 5,                            \
      "k1", "k2", "p1", "p2", "k3")                                                                \
    X(RATIONAL, "rational", PERSPECTIVE, rational_distort, FX_FY_CX_CY, 8,                         \
      "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")                                              \
    X(THIN_PRISM, "thin-prism", PERSPECTIVE, thin_prism_distort, FX_FY_CX_CY, 9,                   \
      "k1", "k2", "p1", "p2", "k3", "s1", "s2", "s3", "s4")                                        \
    X(DIVISION, "division", PERSPECTIVE, division_distort, FX_FY_CX_CY, 1, "lambda")               \
    X(FISHEYE, "fisheye", EQUIDISTANT, fisheye_distort, FX_FY_CX_CY, 4, "k1", "k2", "k3", "k4")    \
    X(BAL, "bal", PERSPECTIVE, radial2_distort, F_ONLY, 2, "k1", "k2")
/* clang-format on */
