"""Arrays in, arrays out: kernels, distances, searches and the estimators made of them."""
