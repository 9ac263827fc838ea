"""From a record to what a model or a person is shown."""
