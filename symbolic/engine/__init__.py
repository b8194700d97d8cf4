"""Runs a program: indexed tables, generated joins, truth maintenance, the agenda and the clock."""
