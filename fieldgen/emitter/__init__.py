"""From parameter sets and choices to the files of a directory. The name `fieldgen.emit` belongs to a function."""
