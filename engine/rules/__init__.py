"""Rule sets, the other half of C4.5: short rules taken from a tree, in a list where the first that matches decides."""
