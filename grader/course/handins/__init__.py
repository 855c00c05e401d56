"""Students' work: how it comes in, what the judge made of it, and what they may see of that."""
