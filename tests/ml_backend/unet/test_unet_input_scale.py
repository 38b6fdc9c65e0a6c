import pytest
import torch

from ml_backend.unet.input_scale import settle_scale
from ml_backend.unet.networks import build

MEAN = torch.tensor([0.485, 0.456, 0.406])
DEVIATION = torch.tensor([0.229, 0.224, 0.225])
FEEDS = {
    "0-1": lambda photos: photos,
    "0-255": lambda photos: photos * 255,
    "imagenet": lambda photos: (photos - MEAN) / DEVIATION,
    "-1..1": lambda photos: photos * 2 - 1,
}
LIGHTS = {
    "usual": lambda photos: photos,
    "dark": lambda photos: photos * 0.5,
    "bright": lambda photos: (photos * 1.4).clamp(max=1),
    "padded with black": lambda photos: photos * (torch.arange(photos.shape[2]) < 160)[:, None],
}


def seeded(architecture):
    torch.manual_seed(0)
    return build(architecture).requires_grad_(False)


@pytest.fixture(scope="module")
def network():
    return seeded("unet-mobilenet")


@pytest.fixture(scope="module")
def photos(draw_photos):
    return torch.from_numpy(draw_photos(224))


def scale_after_training_on(network, inputs):
    response = network.encoder.stem(network.normalisation(inputs.permute(0, 3, 1, 2)))
    norm = network.encoder.stem_norm
    norm.running_var, norm.running_mean = torch.var_mean(response, (0, 2, 3))
    return settle_scale(network)


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("scale", FEEDS)
def test_the_scale_is_found_in_any_light(network, photos, scale, light):
    assert scale_after_training_on(network, FEEDS[scale](LIGHTS[light](photos))) == scale


@pytest.mark.parametrize(("gain", "offset"), [(255, -115), (1 / 255, 0), (16, 0), (1, 3)])
def test_other_scales_fit_nothing(network, photos, gain, offset):
    assert scale_after_training_on(network, photos * gain + offset) is None


def test_an_untrained_network_fits_nothing():
    assert settle_scale(seeded("unet-mobilenet")) is None


def test_the_semantic_network_is_judged_through_its_own_normalisation(draw_photos):
    network, photos = seeded("unet-semantic"), torch.from_numpy(draw_photos(256))
    for mean, deviation in [(torch.zeros(3), torch.ones(3)), (MEAN, DEVIATION)]:
        network.normalisation.fill(255 * mean, 255 * deviation)
        for scale in ("0-1", "0-255"):
            assert scale_after_training_on(network, FEEDS[scale](photos)) == scale
