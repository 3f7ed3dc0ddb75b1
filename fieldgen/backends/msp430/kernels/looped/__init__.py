"""Small kernels that loop over words. They manage their own pointers; the passes give them registers and waits."""
