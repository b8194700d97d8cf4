"""Pictures and labelled data sets, read as people have them."""
