"""Bounds over parameters that several rows share."""
