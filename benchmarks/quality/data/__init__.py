"""How the added data sets are made from the packages that carry them."""
