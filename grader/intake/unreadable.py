"""The refusal of a submission, and the advice that goes with it."""

from grader.submission import Flag, FlagCode

HAND_IN_NOTEBOOK = (
    "Hand in the notebook itself: the .ipynb file that File > Download gives in Jupyter or Colab."
)
SAVE_AGAIN = "Check that the notebook opens in Jupyter, save it, and hand it in again."
CLEAR_OUTPUTS = "Clear the outputs (Edit > Clear All Outputs), save, and hand in only the notebook."
FINISH_MERGE = "Finish the merge, check that the notebook runs, and hand it in again."


class Unreadable(Exception):
    """Nothing here can be run. `flag` says what was found and what to hand in instead."""

    def __init__(self, reason: str, fix: str = HAND_IN_NOTEBOOK) -> None:
        super().__init__(reason, fix)
        self.flag = Flag(reason, fix, FlagCode.UNREADABLE)

    def __str__(self) -> str:
        return f"{self.flag.reason} {self.flag.fix}"


class Blank(Unreadable):
    """The file was read to its end, and holds no work."""
