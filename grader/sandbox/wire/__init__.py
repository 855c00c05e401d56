"""What crosses between the judge and a run. It is trusted: it reads bytes that a student wrote."""
