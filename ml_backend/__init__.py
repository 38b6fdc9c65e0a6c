"""Photos in, proposals out: models, training, box refinement and the HTTP backend."""
