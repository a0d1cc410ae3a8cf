"""Encoders, memory, action heads, normalisers and the policies made of them."""
