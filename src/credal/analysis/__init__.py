"""What to do with bounds: decisions, robustness, explanations and batches."""
