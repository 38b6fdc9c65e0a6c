"""Code that runs inside the Label Studio process that `up` starts."""
