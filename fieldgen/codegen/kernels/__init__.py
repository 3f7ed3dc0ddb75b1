"""The kernels for 32-bit cores. The arithmetic ones take and return elements, and know nothing of where those lie."""
