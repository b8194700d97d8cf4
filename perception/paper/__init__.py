"""The experiment of Son and Mishra's ExGate paper: its network, its two training stages, its table and figures."""
