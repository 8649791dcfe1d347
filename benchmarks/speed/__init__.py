"""The parts of `python -m benchmarks`: this product beside Prometheus and Alertmanager."""
