/* No distortion. */
#pragma once

FORMULA void pinhole_distort(const num *k, num p[2])
{
    (void)k;
    (void)p;
}
