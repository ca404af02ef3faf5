"""Default values, shared by the functions and the command line. This module imports nothing."""

METHODS = ("random", "overlap", "seam")
METHOD = "seam"
SIZE = 512
QUILT_PATCH_SIZE = 48
TRANSFER_PATCH_SIZE = 12
TOLERANCE = 0.1
SEED = 0
STYLE_STEPS = 43
CONTENT_WEIGHT = 0.15
LAYER_WEIGHTS = (0.3, 0.25, 0.2, 0.15, 0.1)
SMOOTHNESS = 0.5
NETWORK = "vgg16"
