"""The wrapper stack. Each wrapper is written once for every env API."""
