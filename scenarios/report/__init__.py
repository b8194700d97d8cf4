"""One HTML file that shows a run or a sweep. Python prepares the data, and `web/` draws it."""
