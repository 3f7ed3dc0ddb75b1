"""What is done to a routine once its registers are allocated."""
