"""The MSP430 and MSP430X."""
