"""Runs the command line as `python -m exgate`."""

from exgate.cli import main

main()
