"""The two promises: public names stay, and what was stored still opens."""
