/* The lens models. To add one, write its formula in models/, include that from formula.h, and add
 * a row here. */
#pragma once

/* X(identifier, name, projection, distortion formula, focal form, coefficient count, names...) */
#define LENS_MODELS(X)                                                                          \
    X(PINHOLE, "pinhole", PERSPECTIVE, pinhole_distort, FX_FY_CX_CY, 0, NULL)                   \
    X(RADIAL2, "radial2", PERSPECTIVE, radial2_distort, FX_FY_CX_CY, 2, "k1", "k2")             \
    X(OPENCV5, "opencv5", PERSPECTIVE, opencv5_distort, FX_FY_CX_CY, 5, "k1", "k2", "p1", "p2", \
      "k3")                                                                                     \
    X(BAL, "bal", PERSPECTIVE, radial2_distort, F_ONLY, 2, "k1", "k2")
