"""The machinery behind `MMDCritic`."""
