"""From a data file to a published model, with scikit-learn's solvers. Nothing that serves imports this package."""
