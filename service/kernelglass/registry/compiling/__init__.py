"""From a model file to arrays in the private cache, which workers map."""
