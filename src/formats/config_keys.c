#include "formats/config_keys.h"

enum {
    INTRINSICS = 1 << STAGE_INTRINSICS,
    RIG = 1 << STAGE_RIG,
    HANDEYE = 1 << STAGE_HANDEYE,
    LASER = 1 << STAGE_LASER,
    JOINT = 1 << STAGE_JOINT
};

const config_key config_keys[] = {
    {"solver", KEY_GROUP},
    {"robust_loss", KEY_SYNONYM, .target = "loss"},
    {"handeye_mode", KEY_SYNONYM, .target = "mount"},
    {"kind", KEY_SYNONYM, .target = "robot"},
    {"refine_cam_se3_rig", KEY_SYNONYM, .target = "refine_cam_from_rig"},
    {"refine_intrinsics", KEY_FIX_UNLESS, .target = "fx,fy,cx,cy,distortion"},
    {"refine_sensor", KEY_FIX_UNLESS, .target = "tilt"},
    {"fix_handeye", KEY_FIX_IF, .target = "handeye"},
    {"fix_target_ref", KEY_FIX_IF, .target = "target"},
    {"fix_target_pose", KEY_FIX_IF, .target = "target"},
    {"fix_plane", KEY_FIX_IF, .target = "laser"},
    {"fix_poses", KEY_FIX_VIEWS},
    {"iterations", KEY_UNUSED},
    {"fix_k3", KEY_UNUSED},
    {"method", KEY_UNUSED},
    {"discount_view_scatter", KEY_UNUSED},
    {"camera", KEY_GROUP},
    {"camera_overrides", KEY_OVERRIDES},
    {"robot_poses", KEY_GROUP},
    {"optimize", KEY_GROUP},
    {"handeye", KEY_GROUP, .stages = INTRINSICS | RIG | HANDEYE},
    {"intrinsics_init", KEY_GROUP, .stages = INTRINSICS},
    {"intrinsics_optimize", KEY_GROUP, .stages = INTRINSICS},
    {"rig", KEY_GROUP, .stages = RIG},
    {"handeye_init", KEY_GROUP, .stages = HANDEYE},
    {"handeye_optimize", KEY_GROUP, .stages = HANDEYE},
    {"laserline", KEY_GROUP, .stages = LASER},
    {"laserline_init", KEY_GROUP, .stages = LASER},
    {"joint_optimize", KEY_GROUP, .stages = JOINT},
    {"cameras", KEY_CAMERAS},
    {"stages", KEY_STAGES},
    {NULL},
};

const char *const distortion_names[] = {"none",      "pinhole",  "brown_conrady5",  "opencv5",
                                        "rational8", "rational", "thin_prism9",     "thin-prism",
                                        "division1", "division", "kannala_brandt4", "fisheye",
                                        NULL};
