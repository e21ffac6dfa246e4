"""The solver and the advisor. No input or output."""
