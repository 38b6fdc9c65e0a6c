"""Every wait that a person has, each against its yardstick in the same run."""
