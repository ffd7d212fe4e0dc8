"""Benchmarks of mlptrain against its peers and against the hardware. Run tools/bench."""
