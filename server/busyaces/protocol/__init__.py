"""Lines to structs and back, shared by the server and its clients. No input or output."""
