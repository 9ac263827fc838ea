"""The one web layer: a guarded server on loopback, and the item viewer that its pages share."""
