"""Threads, clocks, randomness and sockets for the code under test. Only an adapter's own process installs these."""
