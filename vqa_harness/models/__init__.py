"""Models behind one small interface. Each SDK is imported only when its model is used."""
