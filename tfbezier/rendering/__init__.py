"""Sketches to pictures: page layout, style, SVG, raster images, PDF and animation."""
