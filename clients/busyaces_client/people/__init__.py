"""People and what they hand in: class lists, inboxes, downloads, tokens and grades."""
