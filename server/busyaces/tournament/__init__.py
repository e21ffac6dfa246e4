"""What the server, local runs and the audit must agree on. No input or output."""
