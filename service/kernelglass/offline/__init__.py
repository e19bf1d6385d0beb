"""Work on files, without a server: training, evaluating and scoring."""
