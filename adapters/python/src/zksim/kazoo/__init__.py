"""kazoo's own recipes, as scenarios: `zksim list --adapter "python -m zksim.kazoo"`."""
