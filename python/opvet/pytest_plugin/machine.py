"""Capability gates, and the fingerprint in JUnit files."""
