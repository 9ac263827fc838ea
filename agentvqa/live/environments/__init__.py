"""The environments that come with the package. Each follows Gymnasium's API."""
