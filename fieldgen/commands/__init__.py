"""What each command does. `cli` only reads the arguments."""
