/* How far a robot's poses may disagree with what its cameras see. */
#pragma once

/* The error through the robot's own poses, as an angle. Usable real sets show up to 7 mrad. */
#define POOR_CHAIN 0.01
#define USELESS_CHAIN 0.02

/* Shares by which the robot's motion may disagree with the board's size. */
#define POOR_SCALE 0.005
#define USELESS_SCALE 0.1
