"""Reading photos and masks from disk."""
