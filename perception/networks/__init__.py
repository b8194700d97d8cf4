"""The networks that `fit` trains: a backbone, its gates and a readout."""
