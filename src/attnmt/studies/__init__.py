"""Groups of experiments that differ in one setting."""
