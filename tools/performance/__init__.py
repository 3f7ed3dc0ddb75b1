"""Measures our figures into docs/performance/figures.csv, and renders the tables of the manual from that file."""
