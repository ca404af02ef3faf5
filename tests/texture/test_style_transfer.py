import itertools

import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file
from scipy import signal

from tfbezier import Error
from tfbezier.texture import defaults, style_loss, style_transfer, stylize, winograd
from tfbezier.texture.images import compute_luminance
from tfbezier.texture.lbfgs import minimize_lbfgs
from tfbezier.texture.vgg import build_vgg
from tfbezier.texture.weights import load_weights

LOSS_WEIGHTS = defaults.CONTENT_WEIGHT, defaults.LAYER_WEIGHTS, defaults.SMOOTHNESS


def test_the_gram_loss_and_its_gradient_have_their_closed_forms():
    rng = np.random.default_rng(0)
    features, target = rng.normal(size=(12, 4)), rng.normal(size=(9, 4))
    target_gram = target.T @ target / 9
    error, norm = features.T @ features / 12 - target_gram, np.sum(target_gram**2)
    x = tf.constant(features.reshape(1, 3, 4, 4), tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(x)
        loss = style_loss.compute_relative_error(
            style_loss.compute_gram(x), style_loss.compute_gram(tf.constant(target, tf.float32))
        )
    assert float(loss) == pytest.approx(np.sum(error**2) / norm, rel=1e-5)
    gradient = tape.gradient(loss, x).numpy().reshape(12, 4)
    np.testing.assert_allclose(gradient, 4 * features @ error / (12 * norm), atol=1e-5)


def test_the_loss_weighs_content_styles_layers_and_variation():
    # With the image itself at every layer, a flat level v has a Gram matrix of v² throughout.
    def network(image):
        return dict.fromkeys(style_loss.LOSS_LAYERS, image[:, :, :1])

    def create_flat_image(level):
        return np.full((4, 2, 3), level, np.float32)

    loss = style_loss.create_style_loss(
        network,
        create_flat_image(1),
        [(create_flat_image(1), 0.25), (create_flat_image(2), 0.75)],
        2,
        range(5),
        7,
    )
    gram = 0.25 * 1 + 0.75 * 4
    expected = 2 * (3 - 1) ** 2 + 10 * (9 / gram - 1) ** 2 + 7 * (5 - 3) ** 2
    assert loss(create_flat_image(np.array([[3], [5]])))[0] == pytest.approx(expected)


@pytest.mark.parametrize(("height", "width"), [(1, 1), (8, 4), (13, 7), (70, 61)])
def test_winograd_matches_direct_convolution_and_its_gradient(height, width):
    rng = np.random.default_rng(0)
    kernel, bias, image, upstream = (
        rng.normal(size=shape).astype("f")
        for shape in [(3, 3, 2, 5), 5, (1, height, width, 2), (1, height, width, 5)]
    )
    x = tf.constant(image)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        fast = winograd.WinogradConv(kernel, bias)(x)
        direct = tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME") + bias)
    np.testing.assert_allclose(fast, direct, atol=2e-4)
    gradients = (tape.gradient(y, x, tf.constant(upstream)) for y in (fast, direct))
    np.testing.assert_allclose(*gradients, atol=2e-4)


@pytest.mark.parametrize(
    ("name", "blocks", "options"),
    [
        ("vgg16", "22333", {"winograd": True}),
        ("vgg19", "22444", {}),
        ("vgg16", "22333", {"max_pooling": True}),
    ],
)
def test_each_vgg_matches_a_plain_implementation(networks, create_noise, name, blocks, options):
    tensors = load_file(networks[name] / "model.safetensors")
    image = create_noise(32, 16) / np.float32(255)
    actual = build_vgg(load_weights(networks[name]), style_loss.LOSS_LAYERS, **options)(image[None])

    x = ((image - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
    expected, index = {}, 0
    for block, depth in enumerate(blocks, 1):
        if block > 1:
            windows = x.reshape(6, -1, 2, x.shape[2] // 2, 2)
            x = windows.max((2, 4)) if "max_pooling" in options else 2 * windows.mean((2, 4))
        for layer in range(1, int(depth) + 1):
            kernels, biases = (tensors[f"features.{index}.{part}"] for part in ("weight", "bias"))
            padded = np.pad(x, [(0, 0), (1, 1), (1, 1)])
            x = np.array([signal.correlate(padded, k, "valid")[0] for k in kernels])
            x = expected[f"conv{block}_{layer}"] = np.maximum(x + biases[:, None, None], 0)
            index += 2
        index += 1
    assert set(actual) == {"conv1_1", "conv2_1", "conv3_1", "conv4_1", "conv4_2", "conv5_1"}
    for layer_name, features in actual.items():
        np.testing.assert_allclose(features[0], expected[layer_name].transpose(1, 2, 0), atol=1e-3)


def test_lbfgs_is_monotonic_and_finds_a_minimum_on_the_bounds():
    rng = np.random.default_rng(0)
    center, curvature = rng.uniform([[[[-0.3]]], [[[1]]]], [[[[1.3]]], [[[9]]]], (2, 8, 8, 3))

    def loss(x):
        return np.sum(curvature * (x - center) ** 2), 2 * curvature * (x - center)

    values, images = zip(*itertools.islice(minimize_lbfgs(loss, np.full((8, 8, 3), 0.5)), 120))
    assert (np.diff(values) <= 0).all()
    np.testing.assert_allclose(images[-1], center.clip(0, 1), atol=0.01)


def test_lbfgs_stays_at_a_minimum():
    start = np.full((4, 4, 3), 0.5, np.float32)
    _, image = next(itertools.islice(minimize_lbfgs(lambda x: (0.0, 0 * x), start), 3, None))
    np.testing.assert_array_equal(image, start)


def test_stylize_lowers_the_loss_and_bfloat16_agrees(networks, create_noise, waves):
    content, style, network = waves[:24, :32], create_noise(20, 20), networks["vgg19"]
    result = stylize(content, style, steps=15, network=network, bfloat16=True)
    exact, approximate = (
        style_transfer.create_loss_factory(style, None, *LOSS_WEIGHTS, network, bfloat16)(content)
        for bfloat16 in (False, True)
    )
    (before, gradient), (value, estimate) = (
        f(content / np.float32(255)) for f in (exact, approximate)
    )
    assert exact(result / np.float32(255))[0] < 0.6 * before
    assert value != before and value == pytest.approx(before, rel=0.05)
    assert np.corrcoef(gradient.ravel(), estimate.ravel())[0, 1] > 0.95


def test_upsampling_preserves_fine_content_detail(monkeypatch, create_noise):
    monkeypatch.setattr(
        style_transfer, "create_loss_factory", lambda *_: lambda _: lambda x: (0.0, 0 * x)
    )
    content = create_noise(64, 64)
    np.testing.assert_array_equal(stylize(content, content, steps=1, scales=3), content)


def test_scales_double_and_color_can_be_preserved(monkeypatch):
    sizes = []

    def create_loss(content):
        sizes.append(content.shape[:2])
        return lambda x: (np.sum((x - 0.6) ** 2), 2 * (x - 0.6))

    monkeypatch.setattr(style_transfer, "create_loss_factory", lambda *_: create_loss)
    content = np.full((60, 1024, 3), (120, 60, 40), np.uint8)
    result = stylize(content, content, steps=4, preserve_colour=True)
    assert sizes == [(8, 128), (15, 256), (30, 512)]
    np.testing.assert_allclose(compute_luminance(result), 153, atol=3)
    assert (np.diff(result.astype(int)) == (-60, -20)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 10**5}, "from 16 to 2,048"),
        ({"steps": 0}, "steps"),
        ({"scales": 9}, "scales at 64 px"),
        ({"style_weights": [1, 2]}, "style_weights must be a list of length 1"),
        ({"style_weights": 1}, "style_weights must be a list"),
        ({"steps": 2.5}, "steps must be an integer"),
        ({"style_weights": [0]}, "all zero"),
        ({"layer_weights": [1, 1, 1, 1, -1]}, "layer_weights"),
        ({"content_weight": float("nan")}, "content_weight"),
    ],
)
def test_invalid_options_are_refused_before_the_network_loads(waves, options, message):
    with pytest.raises(Error, match=message):
        stylize(waves, waves, network="absent", **options)
