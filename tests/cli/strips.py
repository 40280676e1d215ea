"""A flight along strips as a BAL file, whose cost at the minimum is known."""

import numpy as np

NOISE_PX = 0.5


def turned(vectors, points):
    angles = np.linalg.norm(vectors, axis=1, keepdims=True)
    across = np.cross(vectors / angles, points)
    return (
        points + np.sin(angles) * across + (1 - np.cos(angles)) * np.cross(vectors / angles, across)
    )


def write_flight(path, length, strips, points, outliers=0.0, seed=1):
    """Cameras look down from 20 above hilly ground, and start with a drift."""
    random = np.random.default_rng(seed)
    grid = np.stack(np.meshgrid(np.arange(length), np.arange(strips), indexing="ij"), -1)
    centres = np.c_[4.0 * grid.reshape(-1, 2), np.full(length * strips, 20.0)]
    centres += random.normal(0, 0.7, centres.shape)
    ground = random.uniform(-1, [length, strips], (points, 2))
    world = np.c_[4 * ground, random.uniform(0, 8, points)]
    near = np.round(ground)[:, None] + np.stack(np.mgrid[-2:3, -2:3], -1).reshape(-1, 2)
    seen = ((near >= 0) & (near < [length, strips])).all(2) & (random.random(near.shape[:2]) < 0.6)
    kept = seen.sum(1) >= 3
    world, near, seen = world[kept], near[kept], seen[kept]
    point, camera = np.nonzero(seen)[0], (near[seen] @ [strips, 1]).astype(int)
    # Parallel cameras could not tell their focal lengths from the heights.
    tilts = random.normal(0, 0.1, centres.shape)
    local = turned(tilts[camera], world[point] - centres[camera])
    pixels = -600 * local[:, :2] / local[:, 2:] + random.normal(0, NOISE_PX, (len(point), 2))
    pixels[random.random(len(point)) < outliers] += [60, -45]

    def drifted(places):
        return (
            places
            + 0.5 * np.sin(places[:, :1] / [40, 55, 70])
            + random.normal(0, 0.02, places.shape)
        )

    lenses = np.tile([600, 0, 0], (len(centres), 1))
    cameras = np.c_[tilts, -turned(tilts, drifted(centres)), lenses]
    with open(path, "w") as file:
        file.write(f"{len(cameras)} {len(world)} {len(point)}\n")
        np.savetxt(file, np.c_[camera, point, pixels], fmt="%d %d %.4f %.4f")
        np.savetxt(file, np.r_[cameras.ravel(), drifted(world).ravel()], fmt="%.12g")
    return path


def noise_floor(solve):
    return NOISE_PX**2 / 2 * (solve["residuals"] - solve["unknowns"] + 7)


def read_bal(path):
    """The table of observations, the cameras and the points."""
    numbers = np.fromfile(path, sep=" ")
    cameras, _, count = numbers[:3].astype(int)
    table, lenses, points = np.split(numbers[3:], [4 * count, 4 * count + 9 * cameras])
    return table.reshape(-1, 4), lenses.reshape(-1, 9), points.reshape(-1, 3)
