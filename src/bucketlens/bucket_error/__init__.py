"""Bucket error evaluation (BEE), error statistics and error clusters."""
