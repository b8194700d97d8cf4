"""From labelled pictures to a calibrated model folder."""
