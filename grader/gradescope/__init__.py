"""An autograder for Gradescope: `export` and `wheel` write its zip, and `run` grades in there."""
