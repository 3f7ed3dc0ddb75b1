"""--max-flash and --max-stack: the fastest config of kernels and tables that fits."""
