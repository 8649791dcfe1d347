"""A stand-in for the vendor, over real HTTP on loopback, for the demo, tests and benchmarks.

It follows the vendor's documented rules. Its paths (but /v1/usage), field names, plan sizes and
prices are invented, because the vendor documents none of them.
"""
