/* One robot pose as it is written, and what it means under each maker's convention. */
#pragma once

#include "base/text.h"
#include "formats/table.h"
#include "lie/pose.h"
#include "model/capture.h"
#include "model/options.h"

/* The names that a pose's numbers go by, as table columns. */
enum {
    LABEL_X,
    LABEL_Y,
    LABEL_Z,
    LABEL_QX,
    LABEL_QY,
    LABEL_QZ,
    LABEL_QW,
    LABEL_Q1,
    LABEL_Q2,
    LABEL_Q3,
    LABEL_Q4,
    LABEL_RX,
    LABEL_RY,
    LABEL_RZ,
    LABEL_A,
    LABEL_B,
    LABEL_C,
    LABEL_W,
    LABEL_P,
    LABEL_R,
    LABEL_COUNT,
    COLUMN_VIEW = LABEL_COUNT,
    COLUMN_NAME
};

extern const table_column pose_columns[];

enum { RECORD_NUMBERS = 17 };

/* A zeroed one is empty. */
typedef struct pose_record {
    short_text view, first_number; /* the latter as written, in case it numbers the view */
    bool has_label[LABEL_COUNT];
    double labelled[LABEL_COUNT];
    int count; /* of numbers in order; only the first RECORD_NUMBERS are kept */
    double numbers[RECORD_NUMBERS];
    bool is_urscript;
    bool in_orientation; /* of a ROS message, where x y z w are the quaternion's */
} pose_record;

/* Adds the words and numbers of some text, whatever punctuation lies between them. */
rayfit_status record_scan(pose_record *record, const char *text, const char *end,
                          bool decimal_commas, rayfit_error *error);

/* Whether the commas in this text are decimal marks. */
bool has_decimal_commas(const char *text);

/* base_from_gripper in metres. It may also find the view's name among the numbers. */
rayfit_status record_interpret(pose_record *record, const rayfit_options *options, robot_pose *row,
                               rayfit_error *error);
