"""ActiveVision's items: published, fresh or in a release."""
