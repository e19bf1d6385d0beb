"""Scoring and explaining a data file, on this machine's cores or on a Dask cluster."""
