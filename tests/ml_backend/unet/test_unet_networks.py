import pytest
import timm
import torch

from ml_backend.errors import UserError
from ml_backend.unet.networks import build


@pytest.mark.parametrize(
    ("architecture", "side", "channels", "numbers"),
    [
        ("unet-efficientnet", 256, [144, 192, 288, 816, 1536], 17_867_833),
        ("unet-mobilenet", 224, [96, 144, 192, 576, 1280], 8_047_441),
    ],
)
def test_networks_have_the_published_size(architecture, side, channels, numbers):
    network = build(architecture)
    statistics = [tensor for name, tensor in network.named_buffers() if "running" in name]
    assert sum(tensor.numel() for tensor in [*network.parameters(), *statistics]) == numbers
    with torch.inference_mode():
        features = network.features(torch.rand(1, 3, network.side, network.side))
        assert [feature.shape[1] for feature in features] == channels
        assert network.decode(features).shape == (1, side, side)


@pytest.mark.parametrize("architecture", ["unet-mobilenet", "unet-semantic"])
def test_training_reaches_every_parameter(architecture):
    network = build(architecture).train()
    network(torch.rand(2, 3, 64, 64)).square().mean().backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())


def test_the_imagenet_encoder_answers_as_timms_does(draw_photos):
    photos = torch.from_numpy(draw_photos(224, 1)).permute(0, 3, 1, 2)
    original = timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True, pad_type="same").eval()
    mean, std = (
        torch.tensor(original.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std")
    )
    with torch.inference_mode():
        found = build("unet-mobilenet", imagenet=True).features(photos)[-1]
        expected = original.forward_features((photos - mean) / std)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("architecture", ["unet-resnet", "unet-semantic"])
def test_what_cannot_be_built_is_refused_with_a_choice(architecture):
    with pytest.raises(UserError, match=f"{architecture} .* Choose "):
        build(architecture, imagenet=True)
