"""Use cases that the command line and the web share. No argparse, `print` or HTTP."""
