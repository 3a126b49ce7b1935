"""Questions about fault trees."""
