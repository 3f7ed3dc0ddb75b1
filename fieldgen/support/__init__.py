"""What every part may use, and what knows nothing of fields: errors, YAML, templates and this computer."""
