"""What an instruction does, written once and executed on integers or on terms."""
