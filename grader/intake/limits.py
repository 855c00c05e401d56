"""How much is read. docs/grading.md states these limits for users."""

MB = 2**20

#: One notebook, or one zip inside another.
FILE_BYTES = 150 * MB
#: All that is read or unpacked for one submission.
UNPACKED_BYTES = 400 * MB
#: The files that go into the sandbox with the notebook.
EXTRA_BYTES = 50 * MB
#: Files and folders in one submission, clutter apart.
FILES = 10_000
FOLDER_DEPTH = 30

ZIP_ENTRIES = 100_000
ZIP_INDEX_BYTES = 16 * MB
ZIP_DEPTH = 3

#: Strings, commas and opening brackets, each of which takes some 70 bytes once parsed.
JSON_TOKENS = 6_000_000
CELLS = 5_000
#: The text of all cells together.
SOURCE_CHARACTERS = 2 * MB
