"""Plans, verdicts and sweeps, laid out for people."""
