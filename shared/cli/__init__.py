"""What the two command lines have in common: options, the loop over files, output files and tables."""
