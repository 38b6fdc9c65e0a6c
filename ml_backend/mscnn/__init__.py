"""The multi-scale CNN of the DFU paper (Nur-A-Alam et al.)."""
