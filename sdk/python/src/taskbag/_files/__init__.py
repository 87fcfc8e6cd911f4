"""Reading input files and writing output files on this machine."""
