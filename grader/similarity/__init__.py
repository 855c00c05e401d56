"""Which notebooks share code: evidence for a person, never a grade."""

from grader.similarity.page import pairs_page
from grader.similarity.pairs import Excerpt, Pair, Work
from grader.similarity.ranking import similar_pairs

__all__ = ["Excerpt", "Pair", "Work", "pairs_page", "similar_pairs"]
