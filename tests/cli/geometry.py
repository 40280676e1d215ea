"""Poses as 4x4 matrices, independently of the program."""

import cv2
import numpy as np


def matrix(pose):
    *vector, scalar = pose["rotation"]
    sine = np.linalg.norm(vector)
    result = np.eye(4)
    result[:3, :3] = cv2.Rodrigues(np.array(vector) * 2 * np.arctan2(sine, scalar) / (sine or 1))[0]
    result[:3, 3] = pose["translation"]
    return result


def gap(a, b):
    """The largest difference between two poses' matrices: about radians, or metres."""
    return np.abs(matrix(a) - matrix(b)).max()
