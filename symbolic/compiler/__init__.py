"""Turns a program's nested conditions into flat clauses, and plans their joins."""
