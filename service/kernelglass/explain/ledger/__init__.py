"""The ledger of alpha * y * K terms, for every family whose answer is such a sum."""
