"""Arcs from data: family scores, tabu search and Chow–Liu trees."""
