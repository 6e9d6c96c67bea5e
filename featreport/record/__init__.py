"""A report as data: blocks, sections and the record that stores them."""
