"""What is promised to users: each function's signature and contract, the choices, and the manifest."""
