"""Stand-ins for the services that the batteries call. Each refuses what the real one refuses."""
