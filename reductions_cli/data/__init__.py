"""Labels, features and folds in memory or on disk, whatever format they came from."""
