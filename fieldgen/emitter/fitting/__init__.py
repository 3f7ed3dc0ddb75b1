"""--max-flash and --max-stack: the fastest mix of kernels and tables that fits."""
