"""Work on a Dask cluster: the side that hands it out, and the side that does it."""
