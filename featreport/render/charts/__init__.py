"""Charts as shapes and labels, which the templates write as SVG and `raster` as PNG."""
