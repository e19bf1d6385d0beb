"""The wire protocols, one blueprint each, and the steps that they share."""
