"""The long work of preparing, closing and erasing tournaments."""
