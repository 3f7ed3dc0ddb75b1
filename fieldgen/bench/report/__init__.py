"""The page of `fieldgen bench --report`, and its charts."""
