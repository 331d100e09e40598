"""The scenarios of scripts/campaign."""
