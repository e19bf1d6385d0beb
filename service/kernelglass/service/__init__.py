"""The use cases behind every route and command, and the budgets that they keep to."""
