"""Answering questions about a network."""
