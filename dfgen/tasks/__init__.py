"""One thin file for each ``task=``, and the only code that sees Hydra."""
