import numpy as np

import tfbezier
from tests.drawings import create_drawings
from tfbezier import CurveSketch, Sketch, presets
from tfbezier.evaluation.features import FeatureExtractor
from tfbezier.geometry.bezier import flatten_sketch


def test_the_keras_and_tflite_files_of_the_preset_agree():
    extractors = FeatureExtractor(), FeatureExtractor(presets.CLASSIFIER)
    sketches = [*create_drawings(5), Sketch([])]
    tflite, keras = (extractor.extract_features(sketches) for extractor in extractors)
    assert extractors[0].categories == extractors[1].categories
    np.testing.assert_allclose(tflite.vectors, keras.vectors, atol=1e-3)
    np.testing.assert_allclose(tflite.logits, keras.logits, atol=1e-3)


def test_curves_have_the_features_of_their_polyline_in_any_units():
    curve = np.array([[0.0, 0], [200, -90], [20, 300], [255, 100]])
    sketches = [CurveSketch([[scale * curve]]) for scale in (1, 1e-3)]
    features = FeatureExtractor().extract_features([*sketches, flatten_sketch(sketches[0])])
    errors = np.linalg.norm(features.vectors - features.vectors[2], axis=1)
    assert errors.max() < 0.03 * np.linalg.norm(features.vectors[2])
    assert features.point_counts[0] == features.point_counts[1] < features.point_counts[2]


def test_the_preset_recognizes_samples_of_every_preset_category():
    extractor = FeatureExtractor()
    samples = tfbezier.sample(extractor.categories, model="small", seed=0)
    predictions = extractor.extract_features(samples).logits.argmax(axis=1)
    assert np.mean(predictions == np.arange(345)) > 0.5


def test_the_preset_recognizes_unseen_drawings(shared_data):
    extractor = FeatureExtractor()
    for category in ("bicycle", "The Eiffel Tower", "t-shirt"):
        drawings = tfbezier.read(shared_data / f"quickdraw/test/{category.lower()}.ndjson.gz")
        features = extractor.extract_features(drawings[:100])
        assert features.compute_accuracy(extractor.categories.index(category)) > 0.6
