#!/usr/bin/env python3
from dashboard.cli import main

if __name__ == "__main__":
    main()
