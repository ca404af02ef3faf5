"""A drawing application for the browser, served on the loopback address.

The page holds the scene and its history. The server is stateless, and does all model and geometry
work.
"""
