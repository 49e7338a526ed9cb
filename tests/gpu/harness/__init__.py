"""Building, running and recording programs with an installed cudump. The benchmarks use it too."""
