"""Brackets for networks of gates, on shared binary trees."""
