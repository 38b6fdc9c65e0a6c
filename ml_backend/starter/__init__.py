"""The default base: a small decoder on a frozen DINOv2 encoder."""
