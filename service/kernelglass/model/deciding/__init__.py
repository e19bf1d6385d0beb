"""What stands between the estimators' outcomes and the label: ensembles, calibration and thresholds."""
