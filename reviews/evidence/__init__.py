"""Making an agent's arguments and evidence readable: kinds, titles, marks, duplicates and earlier cases."""
