"""From a model to a new version in the models folder."""
