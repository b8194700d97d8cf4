"""One reader for each way of laying out labelled pictures. Each returns a `Listing`."""
