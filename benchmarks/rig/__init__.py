"""What the speed and scale benchmarks share: a seeded install, its stand-ins, and meters."""
