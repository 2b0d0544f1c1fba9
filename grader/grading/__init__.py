"""Source in, verdict out. Never imports a framework."""
