"""Rebuild `presets/fitter.tflite` after a change to the fitter's graph or to its encoder."""

from tfbezier import presets
from tfbezier.export.tflite import export_fitter
from tfbezier.models.encoder import load_encoder

if __name__ == "__main__":
    export_fitter(load_encoder(), presets.FITTER)
