"""Getting chosen frames out of a video file: by seeking where that is sound, or in full."""
