"""Gets runs done: in batches, in watched processes, on this machine or on a cluster."""
