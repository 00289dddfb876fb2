"""Measures the figures of docs/performance.md. scripts/measure.sh runs it."""
