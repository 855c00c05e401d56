"""Why a person must look at work before its grade is final."""

from enum import StrEnum
from typing import NamedTuple

from grader.submission import Flag, FlagCode


class DoubtCode(StrEnum):
    """What the gradebook itself may doubt. Acceptances store the values, so they never change."""

    UNKNOWN_ORDER = "unknown_order"
    LATER_ORIGINAL = "later_original"
    AFTER_PUBLICATION = "after_publication"
    OVERRIDE_TOO_HIGH = "override_too_high"
    WORK_AFTER_OVERRIDE = "work_after_override"


REASONS = {
    DoubtCode.UNKNOWN_ORDER: "It is not known whether attempt #{} came before or after this one.",
    DoubtCode.LATER_ORIGINAL: "It has no hand-in time. If it is a copy of #{}, it is later than "
    "it counts as, and must be graded again with that time.",
    DoubtCode.AFTER_PUBLICATION: "It has no hand-in time, and was recorded after the results "
    "were published.",
    DoubtCode.OVERRIDE_TOO_HIGH: "An override gives more points than there now are. "
    "Override again, or undo it.",
    DoubtCode.WORK_AFTER_OVERRIDE: "Work came in after the points were overridden. "
    "Override again, or undo it.",
}


class Cause(NamedTuple):
    """What staff accept, and what reviews are grouped by. No wording is part of it."""

    code: str
    subject: str


class Doubt(NamedTuple):
    cause: Cause
    reason: str

    @classmethod
    def of_flag(cls, flag: Flag) -> "Doubt":
        # Flags of no known kind have nothing but their words to tell them apart.
        subject = flag.reason if flag.code == FlagCode.OTHER else flag.subject
        return cls(Cause(flag.code, subject), flag.reason)

    @classmethod
    def of_code(cls, code: DoubtCode, subject: object = "") -> "Doubt":
        return cls(Cause(code, str(subject)), REASONS[code].format(subject))
