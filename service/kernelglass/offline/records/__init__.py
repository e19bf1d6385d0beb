"""Records of decisions as files, and as rows for a model to answer again."""
