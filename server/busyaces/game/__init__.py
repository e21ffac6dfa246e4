"""Cards, deals, rules, journals and verification. No input or output."""
