"""One body, compiled for each instruction set and precision. setup.py holds the flags."""
