"""What a sweep makes of its runs: a table, estimates, plots and JUnit XML."""
