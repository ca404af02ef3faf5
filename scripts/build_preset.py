"""Build a generator preset: `python scripts/build_preset.py SOURCE tfbezier/presets/NAME.tflite`.

SOURCE is a `.safetensors` file of the JAX reference implementation, or a Keras generator. After a
change to the exported graph, the preset's own name rebuilds it.
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from safetensors import safe_open

from tfbezier.export.tflite import export_preset
from tfbezier.io.quickdraw_categories import match_quickdraw_category
from tfbezier.models.curve_generator import CurveGenerator
from tfbezier.models.modes import load_generator

SAMPLING_DEFAULTS: dict[str, Any] = {
    "temperature": 0.3,
    "guidance": 0.15,
    "style_defaults": {"quality": [0.9, 0.9], "detail": [0.3, 0.9]},
}
_SIZES = ("width", "depth", "stages", "encoder_width", "encoder_stages", "latent", "kl_weight")
# Substitutions from a weight's name in the model to its name in the reference, in order.
_RENAMES = {
    r"^category_embedding/.*": "category_embedding",
    r"^backbone/transformer/stage_": "decoder/",
    r"^latent_model/transformer/stage_": "encoder/",
    r"^latent_model/": "encoder/",
    r"^backbone/": "",
    r"_(\d+)/": r"/\1/",
    r"token_projection": "token_embedding",
    r"raster_projection": "grid_embedding",
    r"posterior": "latent_output",
    r"output_(kind|layout)": r"\1_output",
    r"/output/": "_output/",
}


def import_weights(path: str) -> CurveGenerator:
    """Return the generator in a reference file, without its prior, which harms samples."""
    with safe_open(path, "numpy") as file:
        config, categories = (json.loads(file.metadata()[key]) for key in ("config", "categories"))
        model = CurveGenerator(
            [match_quickdraw_category(name) or name for name in categories],
            **{name: config[name] for name in _SIZES},
            key_value_heads=config["kv_heads"],
            prior_width=0,
            latent_probability=0.28,
            name="curve_generator",
            **SAMPLING_DEFAULTS,
        )
        for name, variable in model.get_named_variables().items():
            for pattern, replacement in _RENAMES.items():
                name = re.sub(pattern, replacement, name)
            variable.assign(file.get_tensor(name).astype("float32"))
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    load = import_weights if args.source.endswith(".safetensors") else load_generator
    export_preset(load(args.source), args.output)


if __name__ == "__main__":
    main()
