"""The reference for pairings and their protocols: textbook formulas, which share nothing with the runtime."""
