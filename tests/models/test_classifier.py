import pytest

from tfbezier import Error
from tfbezier.models.classifier import SketchClassifier
from tfbezier.models.migration import list_format1_weights


def test_a_format1_configuration_builds_the_network_of_format1():
    model = SketchClassifier.from_config({"categories": ["box", "ring"]})
    assert model.get_config()["architecture"] == "sketch-a-net"
    assert model.count_params() == 540_288 + 129 * 2
    assert list(list_format1_weights(model)) == list(model.get_named_variables())


def test_an_unknown_architecture_is_refused():
    with pytest.raises(Error, match=r"`architecture` must be one of .* not 'vgg'"):
        SketchClassifier(["box", "ring"], architecture="vgg")
