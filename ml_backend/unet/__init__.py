"""The U-Nets of the pet-wound paper and of Deepskin, and their published Keras files."""
