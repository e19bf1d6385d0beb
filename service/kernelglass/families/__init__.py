"""One folder for each `kind` of model. `core.discovery` finds their modules, which CONTRIBUTING.md describes."""
