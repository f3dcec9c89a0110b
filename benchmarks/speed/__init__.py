"""Speed, as ratios within one run. docs/explanation/speed.md gives the method and the figures."""
