"""The studies themselves, by subject. Each is data for the runner."""
