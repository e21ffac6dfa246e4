"""A contest's folder: filling it by a local run or an export, auditing it, and reporting on it."""
