"""The sections of the look-ahead chapter, one for each question."""
