"""What can be done with the rows that a model keeps, as functions from a model to a model."""
