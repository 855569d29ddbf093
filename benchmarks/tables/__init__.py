"""Raw tables: `reductions train` beside the scripts that people write for them."""
