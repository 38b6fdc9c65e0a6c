"""A photo's scale, and the size of its wounds. Lengths are in mm unless a name says otherwise."""
