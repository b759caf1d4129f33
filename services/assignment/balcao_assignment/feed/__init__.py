"""The live feed: ordered per organization, and scoped when it is delivered."""
