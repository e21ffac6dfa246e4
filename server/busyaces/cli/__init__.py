"""`busyaces serve` and the commands that open a store. The client's `cli` mounts them."""
