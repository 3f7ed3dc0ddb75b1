"""What each function must compute, in textbook terms. It shares no code with what it checks."""
