"""Making, preparing, closing and erasing tournaments."""
