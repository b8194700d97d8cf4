"""Why something happened, or did not: the intermediate form, evaluated on memory as it was."""
