"""Kernels over strings. A letter is one Unicode code point, and case matters."""
